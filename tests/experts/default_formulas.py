"""The parts of the default rule again, from their formulas: one series, under square loss."""

import numpy as np


def faded(values, memory, power=1):
    """The sum of the rows of `values`, each faded by its age."""
    return (1 - 1 / memory) ** (power * np.arange(len(values))[::-1]) @ values


def running_mean(values, least_share):
    """Before each row, and after the last. It is a plain mean until the share would fall lower."""
    means = [0.0]
    for count, value in enumerate(values, 1):
        means.append(means[-1] + max(least_share, 1 / count) * (value - means[-1]))
    return np.array(means)


def trimmed(row, weights, trim):
    """The mean of the weighted forecasts' quantile function between `trim` and 1 − `trim`."""
    order = np.argsort(row)[: (~np.isnan(row)).sum()]
    edges = np.append(0, weights[order].cumsum()) / weights[order].sum()
    return np.diff(edges.clip(trim, 1 - trim)) @ row[order] / (1 - 2 * trim)


def mean(forecasts, outcomes):
    return np.nanmean(forecasts, axis=1)


def trimmed_mean(forecasts, outcomes):
    return np.array([trimmed(row, np.ones(len(row)), 0.2) for row in forecasts])


def inverse_error(forecasts, outcomes, units=1.0, memory=np.inf, trim=0.0, borrow=0):
    losses = ((forecasts - outcomes[:, None]) / np.reshape(units, (-1, 1))) ** 2
    typical = np.nanmean(losses, axis=1)
    when_awake = typical[:, None] * ~np.isnan(losses)

    def ratios(t, memory, worth, guess):
        mass = worth * faded(typical[:t], memory) / faded(np.ones(t), memory)
        own = faded(np.nan_to_num(losses[:t]), memory)
        return (own + mass * guess) / (faded(when_awake[:t], memory) + mass)

    def weights(t):
        guess = ratios(t, 100, 0.3, 1) if borrow else 1
        return ratios(t, memory, borrow or 0.3, guess) ** -2

    return np.array(
        [trimmed(x, weights(t) if t else np.ones(len(x)), trim) for t, x in enumerate(forecasts)]
    )


def cautious(forecasts, outcomes, units=1.0, prior=1.0, gradient=True):
    regrets, variances = np.zeros(forecasts.shape), np.zeros(len(outcomes))
    combined, units = np.zeros(len(outcomes)), np.broadcast_to(units, len(outcomes))
    for t, (x, y) in enumerate(zip(forecasts, outcomes, strict=True)):
        deviation = np.sqrt(faded(variances[:t], 1000, power=2)) or np.inf
        weights = prior * np.exp(0.5 * faded(regrets[:t], 1000) / deviation) * ~np.isnan(x)
        weights /= weights.sum()
        combined[t] = f = np.nansum(weights * x)
        regret = 2 * (f - y) * (f - x) if gradient else (f - y) ** 2 - (x - y) ** 2
        regrets[t] = np.where(np.abs(f - x) > 1e-13, regret, 0) / units[t] ** 2
        variances[t] = weights @ (regrets[t] - weights @ regrets[t]) ** 2
    return combined


def debiased(forecasts, outcomes, units=1.0, plain=None):
    """On data that is negative from the start."""
    plain = mean(forecasts, outcomes) if plain is None else plain
    errors, proposals, slopes = outcomes - plain, np.zeros(len(plain)), np.zeros(4)
    features, per_unit, means = np.zeros((len(plain), 4)), np.ones(len(plain)) / units, np.zeros(3)
    spread = np.nanmean(np.abs(forecasts - mean(forecasts, outcomes)[:, None]), axis=1)
    reach = 0.0
    for t in range(1, len(plain)):
        x, y = features[:t] * per_unit[:t, None], errors[:t] * per_unit[:t]
        misses, total = y - proposals[:t] * per_unit[:t], faded(y**2, 1000)
        gram = np.array([faded(x * column[:, None], 1000) for column in x.T])
        sizes = np.diag(gram) + 0.01 * total
        noise = 0.9 * faded((x * misses[:, None]) ** 2, 1000) / sizes
        noise += (0.1 * faded(misses**2, 1000) + 1e-9 * total) / faded(np.ones(t), 1000)
        penalties = noise / (total / (50 * sizes) + 3 * slopes**2)
        slopes = np.linalg.solve(gram + np.diag(penalties), faded(x * y[:, None], 1000))
        error, left = abs(errors[t - 1]), abs(errors[t - 1] - proposals[t - 1])
        shares = np.maximum([0.3, 0.02, 0.02], [1 / (t + 1), 1 / (t + 1), 1 / t])
        means += shares * ([errors[t - 1], errors[t - 1], outcomes[t - 1]] - means)
        if left > 3 * max(error, spread[t - 1]):
            reach, means = min(reach, error), np.array([0, 0, outcomes[t - 1]])
        else:
            reach = max(reach + (error if left <= error else -error) / 4, 0)
        features[t] = [*means[:2], outcomes[t - 1] - plain[t], means[2] - plain[t]]
        proposals[t] = np.clip(slopes @ features[t], -reach - spread[t] / 2, reach + spread[t] / 2)
    return cautious(np.column_stack([plain, plain + proposals]), outcomes, units, gradient=False)


def auto(forecasts, outcomes):
    """On data with no wild value."""
    centre = np.nanmedian(forecasts, axis=1)
    spread = np.nanmean(np.abs(forecasts - centre[:, None]), axis=1)
    units = np.sqrt(running_mean((outcomes - centre) ** 2 + spread**2 / 2, 0.005)[1:])
    candidates = [
        mean(forecasts, outcomes),
        cautious(forecasts, outcomes, units),
        inverse_error(forecasts, outcomes, units, memory=50, trim=0.3, borrow=5),
    ]
    plain = cautious(np.column_stack(candidates), outcomes, units, prior=np.array([1, 1, 4]))
    return debiased(forecasts, outcomes, units, plain)


FORECASTERS = {
    **{
        rule.__name__: rule
        for rule in (mean, trimmed_mean, inverse_error, cautious, debiased, auto)
    },
    "shared": cautious,
    "by_context": mean,
}
