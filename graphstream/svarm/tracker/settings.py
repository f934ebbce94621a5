"""The tracker's statistical constants, stage by stage, each with its reason."""

import numpy as np

# Memory

WINDOW = 2700  # rows: about ten years of trading days
MIXED_WINDOW = 2 * WINDOW  # each edge must pass two tests there, and so needs more rows
HALF_LIVES = 12  # in the window: older rows would count for less than a four-thousandth
LONGEST_WINDOW = 65_536
FEWEST_ROWS = 16  # for a target to be fitted at all

# Prepare

BURST_ROWS = 16  # over which a burst is measured: one ordinary outlier does not make one
BURST_POWER = 16.0  # its mean square, in variances: four deviations on end
BURST_ISOLATION = 6.0  # times that of any other series. A burst that spreads is a signal
BURST_FLOOR = 3.0  # deviations: values under this stay, even inside a burst
PERSISTENT = 0.05  # a series whose past explains this share of it is no target without that past
AFFORDABLE = 0.1  # the share of its rows that it may lose for want of the rest of its past
VOLATILITY_RATE = 0.06  # a half-life of 11 rows, as in RiskMetrics
CALM = 1.3  # a row has full weight while the variance is under this many times the usual
CLIP = 1.5  # deviations of a residual in a test: 96% efficient under normal noise, more with tails
SMALLEST_SOURCE_GROUP = 8  # that competes with single sources. Fewer can each have a term
SMALLEST_PEER_GROUP = 4  # whose mean is controlled for at lag 0. Fewer are plain neighbours

# Select

# The share of a term's error rate that goes to the test of its first 1, 2, ... functions. Most
# links are straight, and a fourth function seldom matters without the fifth.
ORDER_SHARES = np.array([0.7, 0.1, 0.1, 0.0, 0.1])
MOST_FUNCTIONS = len(ORDER_SHARES)
GLANCED_FUNCTIONS = 3  # a line, a bend and an S: enough to notice a term that is then looked at
FALSE_ENTRIES = 0.2  # the terms that enter a target's model by chance
FALSE_PEERS = 0.02  # at lag 0, where a doubtful neighbour that comes and goes unsettles the rest
LOOSEST_ENTRY = 0.01  # the p-value at which a term enters, however few there are
KIN_ENTRY = 0.005  # and that for more functions or lags of a source that is in: there are few
SCREEN_SLACK = 5.0  # chi-squared under the bar that still earns a trial: the screen is cautious
STAY_SLACK = 2.0  # and that still keeps a term in, so that none goes in and out for ever
CANDIDATES = 8  # new terms tried for a target in one round
ROUNDS = 5
FAINT = 0.05  # of the variance: a model that explains less leaves the screen of curves as it was
MOST_TERMS = 32  # for one target
ROWS_FOR_A_COLUMN = 4  # a model never has more columns than a quarter of its rows
COLLINEAR = 2e-5  # a column with less than this share of its variance left is rounding noise
NOISE_FLOOR = 1e-5  # the share of a response's variance that always counts as noise

# Forget

FORGIVEN = 3.0  # chi-squared for each function, so that many small differences add up to nothing
CHANGE_BAR = 20.0  # for the sum of the rest, which a steady model seldom reaches
CHANGE_HINT = 5.0  # enough where the time is known already, from the rest of the network
FEWEST_CHANGED = 5  # targets whose hints must agree, to make that time known
NEARLY_ALL = 0.75  # of the driven targets: when so many change at once, the whole network has
CHANGE_RATIO = 3.0  # an effect has changed when it is this many times weaker on one side
DRIFT_ROWS = 250  # a comparison counts as at most this many rows: more would only show slow drift
CHANGE_REACH = 2.5  # deviations: a row with a larger value counts for less
CHANGE_SUPPORT = 1.5  # standard errors by which each side's fit must beat the other's, row by row
QUIETEST_SIDE = 0.25  # of the other side's noise, or a series that stands still would be exact
SHORTEST_REGIME = 48  # rows on each side of a change, so that a passing disturbance is none
CORRELATION_TIMES = 16  # of each source, on each side too: about as many independent values
CHANGE_GRID = 0.5  # a break is sought at times this much further from an end than the one before
EPISODE_ROWS = 160  # about the shortest past episode whose end is still found
LASTING_RATIO = 2.0  # a link at lag 0 outlasts a change if its weight since is within this factor,
LASTING_BAR = 5.4  # and has this chi-squared statistic by itself: 1%, on one side
RECENT_ROWS = 192  # searched for effects that are too new to show in the whole window
FALSE_NOVELTIES = 0.01  # the terms that look new by chance, for each target
STEADY_TERMS = 3  # in the median model of mixed series: with more, no change is sought
MOST_CHANGES = 3  # found one after the other for a target

# Test

FALSE_SHORTLISTED = 0.3  # the terms that get the exact test by chance, for each target
LOOSEST_SHORTLIST = 0.05  # the p-value of the screen that earns it, however few terms there are
NEWS_ROWS = 4  # for which a shock is news. A smooth series acts through its level, which takes time
CURVED_EXPECTATION = 0.25  # the variance of a source's expected value above which its curves matter
# The share of a fitted curve that the basis misses, and that any one other term may pick up. It
# matters only where there is next to no noise.
LEAK = 2e-4
MOST_MEDIATORS = 8  # the nearest neighbours at lag 0 that an effect may pass through
COLLIDER = 0.7  # a neighbour is taken for an effect if a link falls to this share without it
NEGLIGIBLE_BIAS = 0.5  # standard errors by which a missing common neighbour may shift a link
FEWEST_COMPLETE = 1 / 3  # rows that lack a control are left out, if this share of the rows remains

# Orient

CLEAR_LINKS = 0.05  # the links that count as neighbours by chance, for each node
MOSTLY_CONFOUNDED = 0.5  # when more of the nodes follow a group, a hidden cause may touch any
ORIENTING_ROWS = 190  # on fewer, dependence between a cause and the noise would go unseen
DECISIVE = 3.5  # the log likelihood ratio that decides a direction
INDEPENDENT = 3.5  # standard errors of dependence that may remain between a cause and the noise
SHARED = 0.02  # the median correlation of sizes at which unlinked nodes share a volatility
PAIRS_APART = 20  # needed to judge it, or a few curved links would look like shared volatility
RETESTS = 2  # given the causes. The links that the first finds give the second more arrows to go on
CURVE_DECISIVE = 12.0  # the log likelihood ratio by which a curve must beat its three rivals
FALSE_CURVES = 0.01  # the pairs that look curved at lag 0 by chance, in the whole network
CURVES_FOR_A_NODE = 2  # candidates, on average, that are worth the cost of a closer look

# Rank

EFFECT_SIZES = np.array([0.003, 0.03, 0.3])  # prior variances of a faint, fair or strong effect
DENSE_SIZE = 0.004  # the prior variance of each straight lag-1 effect, if every pair had one
DENSE_SPECTRUM = np.array([1.0, 0.7, 0.5])  # and of the next functions, as shares of that
DENSE_NODES = 128  # on more, the dense reading spreads its rows too thinly to help
DENSE_COLUMNS = 384  # past this many, the dense reading drops curves: its cost is their cube
SPARSE_SHARE = 0.2  # of the pooled log odds
MARGINAL_SHARE = 0.25  # the chance of a link that shows only without its neighbours, who are noisy
# The chance that an instantaneous link is the edge in question, if its arrow points this way, if it
# points the other way, and if it has none.
ARROW_CHANCES = (0.95, 0.02, 0.25)

# Describe

STRAIGHT_ENOUGH = 0.25  # the share of an effect that a straight line must give, for it to be signed
LEAST_KEPT = 0.1  # of an asserted edge's weight, whatever the penalty: no penalty hides an edge
