# cython: cdivision=True
#
# The method for scalar x and parts that are intervals, in O(n) after the sort.

from libc.math cimport INFINITY, isfinite, sqrt

from ..host cimport OK, run, take, take_doubles, workers_for
from ..runtime.arrays cimport Interval, ceil_div, count_below, count_up_to, fill
from ..sort.cache_sort cimport Pairs, take_pairs
from ..sort.sort cimport sort_into
from .ends cimport Ends, Guess, find_ends, survey_gaps
from .markov cimport add_likelihoods
from .problem cimport TOO_FAR, TOO_FEW_PLACES, Part, Problem, bounds_of, part_at, refuse
from .segment cimport SEGMENT, Segment, open_segment, take_segment_room
from .sites cimport Sites, is_in_range, keep_sites, pool_ties, row_total, rows_at, take_column_room
from .span cimport weigh_span
from .survey cimport FARTHEST, FEW, Survey, add_trend, allow_for_slope, is_refused
from .trend cimport MAX_TERMS, open_trend, wave_means
from .variance cimport Sums, no_sums
from .variogram cimport (
    CURVES,
    NUGGETS,
    Likelihoods,
    Variogram,
    candidate_curve,
    candidate_nugget,
    likely_variogram,
)


cdef enum:
    RUNS = 32  # of consecutive sites, to which the variogram of a long line is fitted
    RUN = 32

cdef struct Line:
    Survey* survey
    Ends ends
    const double* lower  # of the parts, where the sites' positions put them
    const double* upper
    Interval closed_bounds
    double spacing  # of the bulk of the rows
    Variogram variogram
    size_t segment_count
    size_t workers
    Segment* segments  # one for each worker
    # A *piece* is what a part and a segment share. Its index is the sum of theirs.
    Sums* pieces
    double* moments
    double* sample  # room for the variogram's


cdef inline void choose_sites(Sites* sites, Interval bounds, bint windows) noexcept nogil:
    """Keeps those within the bounds, and those beyond where these do not reach.

    y may jump at a bound, so a site outside is heard only if those inside leave it a wide gap.
    """
    cdef const double* x = sites.points
    cdef size_t first = count_below(x, sites.count, bounds.low)
    cdef size_t end = count_up_to(x, sites.count, bounds.high)
    if windows or end - first < FEW:
        keep_sites(sites, first - min(first, <size_t>FEW), min(end + FEW, sites.count))
        return
    cdef double wide = 3 * (x[end - 1] - x[first]) / (end - first - 1)
    if first > 0 and x[first] - bounds.low > min(wide, 20 * (bounds.low - x[first - 1])):
        first -= 1
    if end < sites.count and bounds.high - x[end - 1] > min(wide, 20 * (x[end] - bounds.high)):
        end += 1
    keep_sites(sites, first, end)


cdef inline size_t site_of_row(const Sites* sites, size_t rank) noexcept nogil:
    cdef size_t low = 0, high = sites.count, middle
    while high - low > 1:
        middle = (low + high) // 2
        if <size_t>(sites.starts[middle] - sites.starts[0]) <= rank:
            low = middle
        else:
            high = middle
    return low


cdef inline double bulk_spacing(const Sites* sites, size_t parts) noexcept nogil:
    """Of the rows but for the first and last of so many parts, and at least two sites."""
    cdef size_t rows = row_total(sites), first = site_of_row(sites, rows // parts)
    cdef size_t last = site_of_row(sites, rows - 1 - rows // parts)
    if first == last:
        first, last = max(first, <size_t>1) - 1, min(last + 1, sites.count - 1)
    return 2 * (sites.points[last] - sites.points[first]) / (
        sites.starts[last] + sites.starts[last + 1] - sites.starts[first] - sites.starts[first + 1]
    )


cdef inline bint open_line(Line* line, Survey* survey, const double* carried) noexcept nogil:
    """Returns whether there is anything to weigh. `carried` can stand in for the row numbers."""
    cdef const Problem* problem = survey.problem
    cdef Sites* sites = &survey.sites
    cdef Pairs sorted = take_pairs(survey.host, problem.n)
    sort_into(survey.host, problem.x, carried, problem.n, sorted)
    if survey.host.status != OK:
        return False
    cdef size_t n = problem.n, part, worker
    cdef Interval seen = Interval(sorted.keys[0], sorted.keys[n - 1])
    cdef Interval bounds = Interval(problem.lower[0], problem.upper[problem.part_count - 1])
    cdef double spacing = (sorted.keys[n - 1 - n // 4] / n - sorted.keys[n // 4] / n) * 2
    cdef Part* report
    for part in range(problem.part_count):
        report = part_at(problem, part)  # a row between two windows counts for the later one
        if part + 1 < problem.part_count:
            report.rows = count_below(sorted.keys, n, problem.upper[part])
        else:
            report.rows = count_up_to(sorted.keys, n, problem.upper[part])
        report.rows -= count_below(sorted.keys, n, problem.lower[part])
        spacing = min(spacing, (problem.upper[part] - problem.lower[part]) / FEW)
    # Rows that are all but tied may share an error, which only their being one site allows for.
    pool_ties(survey.host, sites, sorted, n, 0.02 * spacing if problem.k == 0 else 0)
    if survey.host.status != OK:
        return False
    choose_sites(sites, bounds, problem.part_count > 1)
    if sites.count < 2:
        return refuse(problem, TOO_FEW_PLACES)
    if not is_in_range(survey.host, sites):
        return False

    line.survey, line.lower, line.upper = survey, problem.lower, problem.upper
    line.ends.closed, line.ends.guess_count = 0, 0
    report = part_at(problem, 0)
    if not (isfinite(bounds.low) and isfinite(bounds.high)):
        find_ends(&line.ends, sites, bounds, 1)
        bounds_of(report)[0], bounds_of(report)[1] = line.ends.bounds.low, line.ends.bounds.high
        report.strays = line.ends.strays
        report.rows -= line.ends.strays
        line.closed_bounds = Interval(
            line.ends.bounds.low, line.ends.bounds.high - line.ends.closed
        )
        line.lower, line.upper = &line.closed_bounds.low, &line.closed_bounds.high
        if not line.lower[0] < line.upper[0]:
            return refuse(problem, TOO_FAR)
    if not is_in_range(survey.host, sites):  # again, without strays and holes
        return False
    survey.gap = (sites.points[sites.count - 1] - sites.points[0]) / (sites.count - 1)
    survey.designed = sites.count <= RUN and survey_gaps(sites).designed
    line.spacing = bulk_spacing(sites, 4)
    # Even rows span 1.14 times the range of the middle 7/8, and a few hundred normal ones 1.9.
    survey.tails = sites.count >= FEW and (
        sites.points[sites.count - 1] - sites.points[0]
        > 1.33 * bulk_spacing(sites, 16) * row_total(sites)
    )
    cdef double farthest = (1e6 if survey.tails else <double>FARTHEST) * (seen.high - seen.low)
    for part in range(problem.part_count):
        report = part_at(problem, part)
        report.size = line.upper[part] - line.lower[part]
        if max(seen.low - line.lower[part], line.upper[part] - seen.high) > farthest:
            report.verdict = <int>TOO_FAR

    take_column_room(survey.host, sites)
    # Closing a hole shifts the phase of what follows it.
    open_trend(
        survey.host, &survey.trend, sites, NULL, problem.day * (line.ends.closed < problem.day / 24)
    )
    line.segment_count = ceil_div(sites.count, SEGMENT)
    line.workers = min(workers_for(survey.host, 20.0 * sites.count), line.segment_count)
    line.segments = <Segment*>take(survey.host, line.workers, sizeof(Segment))
    line.pieces = <Sums*>take(survey.host, line.segment_count + problem.part_count, sizeof(Sums))
    line.moments = take_doubles(
        survey.host, (line.segment_count + problem.part_count) * survey.trend.terms
    )
    line.sample = take_doubles(survey.host, 4 * min(sites.count, <size_t>(RUNS * RUN)))
    for worker in range(line.workers if survey.host.status == OK else 0):
        take_segment_room(survey.host, line.segments + worker, sites.count)
    return survey.host.status == OK


cdef inline double line_decay(const Survey* survey, double decay) noexcept nogil:
    """A straight variogram is one that levels off only far beyond the sites."""
    cdef const Sites* sites = &survey.sites
    return max(decay, 1e-8 * survey.gap / (sites.points[sites.count - 1] - sites.points[0]))


cdef inline void keep_local(
    Likelihoods* fits, const double* decays, size_t curves, double window_rows
) noexcept nogil:
    """Rules out the candidates that would answer a window from the mean, or from far beyond it.

    The fit can miss a rare event or a weak slow wave, which windows are meant to show.
    """
    cdef double k = max(window_rows / 2, <double>FEW), most = k * k / 8, nugget
    cdef size_t curve, j
    for curve in range(curves):
        for j in range(<size_t>NUGGETS):
            nugget = candidate_nugget(j)
            if decays[curve] > 1 or nugget > min(0.5 / (decays[curve] * decays[curve]), most):
                fits.logs[0][curve][j] = fits.logs[1][curve][j] = -1e9


cdef inline Variogram fit_line(Line* line) noexcept nogil:
    cdef const Survey* survey = line.survey
    cdef const Sites* sites = &survey.sites
    cdef size_t count = min(sites.count, <size_t>(RUNS * RUN)), skipped = sites.count - count
    cdef size_t curves = 1 if survey.tails or survey.designed else CURVES, before = 0, site, i
    cdef double* gaps = line.sample
    cdef double* rows = gaps + count
    cdef double* y = rows + count
    cdef double* rest = y + count
    cdef double[CURVES] decays
    cdef double per_gap = 1 / survey.gap
    cdef bint trended = survey.trend.terms > 0
    cdef Likelihoods fits
    for i in range(count):
        site = i + skipped * (i // RUN) // (RUNS - 1)
        gaps[max(i, <size_t>1) - 1] = (sites.points[site] - sites.points[before]) * per_gap
        rows[i], y[i], before = rows_at(sites, site), sites.means[site], site
        rest[i] = y[i] - survey.trend.fitted[site] if trended else 0
    gaps[count - 1] = 0
    if survey.designed:
        fill(gaps, count - 1, 1)
    for i in range(curves):
        decays[i] = line_decay(survey, candidate_curve(i, False).decay)
    add_likelihoods(&fits, 0, decays, curves, gaps, y, rows, count)
    if trended:
        add_likelihoods(&fits, 1, decays, curves, gaps, rest, rows, count)
    if survey.problem.part_count > 1:
        keep_local(&fits, decays, curves, row_total(sites) / <double>survey.problem.part_count)
    cdef Variogram variogram = likely_variogram(&fits, curves, False, trended, survey.trend.cost)
    if survey.designed:  # so few values cannot tell a sharp peak from noise
        variogram.nugget = min(variogram.nugget, 0.5 * row_total(sites) / sites.count)
    return variogram


cdef inline Variogram line_variogram_for(const Line* line, double k) noexcept nogil:
    """The straight one under which about k rows in the bulk share each length."""
    return Variogram((k * k - 1) / 8 * line.spacing / line.survey.gap + 1e-30, 0, 0, 0)


cdef inline Interval segment_span(const Line* line, size_t segment) noexcept nogil:
    cdef const Sites* sites = &line.survey.sites
    cdef size_t last = line.segment_count - 1
    return Interval(
        sites.points[segment * sites.count // (last + 1)] if segment > 0 else -INFINITY,
        sites.points[(segment + 1) * sites.count // (last + 1)] if segment < last else INFINITY,
    )


cdef inline void weigh_segment(void* job, size_t index, size_t worker) noexcept nogil:
    cdef const Line* line = <Line*>job
    cdef const Survey* survey = line.survey
    cdef size_t parts = survey.problem.part_count, count = survey.sites.count
    cdef size_t terms = survey.trend.terms
    cdef Interval span = segment_span(line, index)
    cdef size_t part = count_up_to(line.upper, parts, span.low)
    cdef Segment segment = line.segments[worker]  # a copy, so that threads share no cache line
    open_segment(
        &segment, survey, index * count // line.segment_count,
        (index + 1) * count // line.segment_count,
        line_decay(survey, line.variogram.decay), line.variogram.nugget,
        Interval(line.lower[0], line.upper[parts - 1]),
    )
    while part < parts and line.lower[part] < span.high:
        line.pieces[index + part] = no_sums()
        fill(line.moments + (index + part) * terms, terms, 0)
        if not is_refused(survey, part):
            weigh_span(
                &segment,
                Interval(max(span.low, line.lower[part]), min(span.high, line.upper[part])),
                line.pieces + index + part,
                line.moments + (index + part) * terms if line.variogram.trend > 0 else NULL,
                survey.weights if <int>part == survey.problem.detail else NULL,
            )
        part += 1


cdef inline void add_piece(Sums* sums, const Sums* piece, double scale) noexcept nogil:
    cdef double square = scale * scale
    sums.value += scale * piece.value
    sums.weight_squares += square * piece.weight_squares
    sums.site_squares += square * piece.site_squares
    sums.noise += square * piece.noise
    sums.interpolation += square * piece.interpolation
    sums.gap_squares += square * square * piece.gap_squares
    sums.offset += scale * piece.offset
    sums.places += piece.places
    sums.drift += scale * piece.drift
    sums.drift_squares += square * piece.drift_squares
    sums.lean += scale * piece.lean
    sums.lean_squares += square * piece.lean_squares
    sums.node_gaps += scale * piece.node_gaps
    sums.site_gaps += scale * piece.site_gaps


cdef inline void weigh_line(Line* line, Variogram variogram) noexcept nogil:
    cdef Survey* survey = line.survey
    cdef const Problem* problem = survey.problem
    cdef size_t terms = survey.trend.terms, segment = 0, part, i
    cdef double[MAX_TERMS] means, moments
    cdef double scale
    line.variogram = variogram
    survey.k = sqrt(1 + 8 * variogram.nugget * survey.gap / line.spacing)
    # Neighbouring segments add to the same sites' weights.
    run(
        survey.host, weigh_segment, line, line.segment_count,
        1 if problem.detail >= 0 else line.workers,
    )
    for part in range(problem.part_count if survey.host.status == OK else 0):
        scale = survey.gap / (line.upper[part] - line.lower[part])
        survey.sums[part] = no_sums()
        fill(moments, terms, 0)
        while segment_span(line, segment).high <= line.lower[part]:
            segment += 1
        while True:
            add_piece(survey.sums + part, line.pieces + segment + part, scale)
            for i in range(terms):
                moments[i] += scale * line.moments[(segment + part) * terms + i]
            if segment_span(line, segment).high >= line.upper[part]:
                break
            segment += 1
        if not survey.tails:
            allow_for_slope(survey.sums + part, survey.slopes[0] * survey.sums[part].offset)
        for i in range(survey.sites.count if <int>part == problem.detail else 0):
            survey.weights[i] *= scale
        if variogram.trend > 0 and not is_refused(survey, part):
            wave_means(&survey.trend, Interval(line.lower[part], line.upper[part]), means)
            add_trend(survey, part, variogram.trend, means, moments, 0)


cdef inline double line_support_variance(const Line* line, double level) noexcept nogil:
    """Each guess at the support, times how far y beside it lies from `level`."""
    cdef const Sites* sites = &line.survey.sites
    cdef const double* y = sites.means
    cdef double variance = 0, share, squares
    cdef Guess guess
    cdef size_t last = sites.count - 1, site, j
    for j in range(line.ends.guess_count):
        guess, squares = line.ends.guesses[j], 0
        for site in range(guess.first, guess.end):
            squares += (y[site] - level) * (y[site] - level)
        share = guess.error / (line.upper[0] - line.lower[0])
        variance += share * share * squares / (guess.end - guess.first)
    # Levels that lie to one side of their support may be x rounded down or up.
    if row_total(sites) > 2 * sites.count and line.survey.problem.part_count == 1:
        share = abs((line.upper[0] - sites.points[last]) - (sites.points[0] - line.lower[0]))
        share = min(share, line.survey.gap) / (2 * (line.upper[0] - line.lower[0]))
        variance += share * share * (y[last] - y[0]) * (y[last] - y[0])
    return variance
