"""Running learners against an environment, on threads or a cluster, and measuring regret."""
