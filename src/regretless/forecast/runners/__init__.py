"""The four ways to feed the engine: a backtest, a daily run, a stream and a cluster."""
