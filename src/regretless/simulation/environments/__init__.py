"""The sources of losses that a learner is run against."""
