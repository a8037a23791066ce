# cython: cdivision=True
#
# The way into the method, which docs/method.md describes.
#
# Each column of y is first weighed under its own variogram. If there are several, or k is given,
# all are then weighed under one, and the change that this makes counts as bias.

from libc.math cimport INFINITY, NAN, sqrt
from libc.string cimport memcpy

from ..host cimport NOT_FINITE, OK, Host, fail, stopped, take, take_doubles
from ..runtime.arrays cimport all_finite, dot, fill, sum_of
from .field cimport Field, open_field
from .fit cimport fit_field
from .line cimport Line, fit_line, line_support_variance, line_variogram_for, open_line, weigh_line
from .predictions cimport Weighing, open_weighing
from .problem cimport FOLLOWS_Y, TOO_FEW_PLACES, Answer, Part, Problem, bounds_of, part_at, refuse
from .sites cimport Sites, load_column, row_at, row_total, rows_at
from .survey cimport FEW, Survey, find_slopes, is_refused
from .trend cimport fit_trend, project
from .variance cimport Sums, components
from .variogram cimport Variogram
from .weights cimport field_support_variance, field_variogram_for, weigh_field


cdef struct Method:
    Survey survey
    bint on_line
    Line line
    Field field
    Weighing weighing
    const double* sorted_y  # if the sort carried the only column along; else NULL
    double* detrended


cdef inline void clear_answers(const Problem* problem) noexcept nogil:
    cdef size_t d = problem.d, part
    cdef Part* report
    fill(
        <double*>problem.answers,
        problem.part_count * problem.columns * sizeof(Answer) // sizeof(double), NAN,
    )
    for part in range(problem.part_count):
        report = part_at(problem, part)
        report[0] = Part(0, NAN, 0, 0, 0, 0)
        fill(bounds_of(report), 2 * d, NAN)
        if problem.nodes.points == NULL:
            memcpy(bounds_of(report), problem.lower + part * d, d * sizeof(double))
            memcpy(bounds_of(report) + d, problem.upper + part * d, d * sizeof(double))
    if problem.detail >= 0:
        fill(problem.weights, problem.n, 0)
    if problem.errors != NULL:
        fill(problem.errors, problem.columns * (problem.n + 1), 0)


cdef inline bint open_method(Method* method, Host* host, const Problem* problem) noexcept nogil:
    cdef Survey* survey = &method.survey
    survey.host, survey.problem = host, problem
    method.on_line = problem.d == 1 and problem.nodes.points == NULL
    cdef bint carrying = method.on_line and problem.columns == 1 and problem.detail < 0
    if method.on_line:
        if not open_line(&method.line, survey, problem.y if carrying else NULL):
            return False
    elif open_field(&method.field, survey):
        open_weighing(&method.weighing, &method.field)
    else:
        return False
    method.sorted_y = NULL
    if carrying:
        method.sorted_y = survey.sites.order
        survey.sites.order = NULL
    survey.sums = <Sums*>take(host, problem.part_count, sizeof(Sums))
    method.detrended = take_doubles(host, survey.sites.count * (survey.trend.terms > 0))
    survey.weights = take_doubles(host, survey.sites.count * (problem.detail >= 0))
    survey.residuals = take_doubles(host, survey.sites.count * (problem.detail >= 0))
    return host.status == OK


cdef inline void take_up_column(Method* method, size_t column) noexcept nogil:
    cdef Survey* survey = &method.survey
    load_column(
        &survey.sites, method.sorted_y if method.sorted_y != NULL else survey.problem.y + column,
        survey.problem.columns,
    )
    if survey.trend.terms > 0:
        fit_trend(&survey.trend, &survey.sites)


cdef inline void weigh(Method* method, Variogram variogram, bint correcting) noexcept nogil:
    cdef Survey* survey = &method.survey
    cdef size_t count = survey.sites.count, site
    variogram.trend = variogram.trend if variogram.trend > 1e-3 else 0
    survey.rest = method.detrended if variogram.trend > 0 else survey.sites.means
    for site in range(count if variogram.trend > 0 else 0):
        survey.rest[site] = survey.sites.means[site] - variogram.trend * survey.trend.fitted[site]
    find_slopes(survey)
    fill(survey.imbalance, survey.trend.terms, 0)
    if survey.problem.detail >= 0:
        fill(survey.weights, count, 0)
        fill(survey.residuals, count, 0)
    if method.on_line:
        weigh_line(&method.line, variogram)
    else:
        weigh_field(&method.weighing, variogram, correcting)


cdef inline double signed_hypot(double a, double b) noexcept nogil:
    cdef double length = sqrt(a * a + b * b)
    return -length if a + b < 0 else length


cdef inline void record_own(const Method* method, size_t column) noexcept nogil:
    """The answers for the average, in the sites' unit and from their centre."""
    cdef const Survey* survey = &method.survey
    cdef const Sites* sites = &survey.sites
    cdef const Problem* problem = survey.problem
    cdef double mean = sum_of(sites.means, sites.count) / sites.count, level
    cdef double spread = dot(sites.means, sites.means, sites.count) / sites.count - mean * mean
    cdef Answer* answer
    cdef Sums* sums
    cdef size_t part
    for part in range(problem.part_count):
        if is_refused(survey, part):
            continue
        answer, sums = problem.answers + part * problem.columns + column, survey.sums + part
        sums.places = min(sums.places + FEW, <double>sites.count)
        answer[0] = components(sums, sums.places * row_total(sites) / sites.count - 1)
        # An average does not change with a support that is like it, but an integral does.
        level = answer.value if problem.averaging else -sites.centre / sites.unit
        answer.support = sqrt(
            line_support_variance(&method.line, level) if method.on_line
            else field_support_variance(&method.field, level)
        )
        # Worth a note if it is most of the error, and over a twentieth of y's own spread.
        if answer.bias * answer.bias > max(sums.noise + sums.interpolation, 0.0025 * spread):
            part_at(problem, part).verdict = <int>FOLLOWS_Y


cdef inline void write_detail(Method* method, size_t column, const Answer* answer) noexcept nogil:
    """Each row's weight, and its share of the error, by which the columns' errors are related."""
    cdef Survey* survey = &method.survey
    cdef const Sites* sites = &survey.sites
    cdef const Problem* problem = survey.problem
    cdef size_t site, row, i
    cdef double weight, value
    cdef double* errors = NULL
    if problem.errors != NULL:
        errors = problem.errors + column * (problem.n + 1)
    if survey.trend.terms > 0:
        project(&survey.trend, sites, survey.imbalance)
    for site in range(sites.count):
        weight = survey.weights[site] + (survey.trend.fitted[site] if survey.trend.terms > 0 else 0)
        weight /= rows_at(sites, site)
        for i in range(<size_t>sites.starts[site], <size_t>sites.starts[site + 1]):
            row = row_at(sites, i)
            problem.weights[row] = weight
            if errors != NULL:
                value = (problem.y[row * problem.columns + column] - sites.centre) / sites.unit
                errors[row] = weight * (survey.residuals[site] + (value - sites.means[site]))
    if errors == NULL:
        return
    cdef double norm = sqrt(dot(errors, errors, problem.n))
    cdef double random = signed_hypot(answer.noise, answer.interpolation)
    cdef double sign = -1 if answer.value * sites.unit < -sites.centre else 1
    for row in range(problem.n if norm > 0 else 0):
        errors[row] *= random / norm
    errors[problem.n] = signed_hypot(answer.bias, sign * answer.support)


cdef inline void record_final(Method* method, size_t column) noexcept nogil:
    """Takes the value from the last weights, and puts the answers into the caller's units."""
    cdef const Survey* survey = &method.survey
    cdef const Problem* problem = survey.problem
    cdef double unit = survey.sites.unit, size, mean
    cdef Answer* answer
    cdef Part* report
    cdef size_t part
    for part in range(problem.part_count):
        if is_refused(survey, part):
            continue
        answer, report = problem.answers + part * problem.columns + column, part_at(problem, part)
        answer.bias = signed_hypot(answer.bias, survey.sums[part].value - answer.value)
        answer.value = survey.sums[part].value
        if <int>part == problem.detail:
            write_detail(method, column, answer)
        report.k = problem.k if problem.k else <int>min(
            survey.k + 0.5, row_total(&survey.sites) - 1.0
        )
        report.effective_rows = 1 / survey.sums[part].weight_squares
        size = 1 if problem.averaging else report.size
        mean = survey.sites.centre + answer.value * unit
        answer[0] = Answer(
            mean * size if mean * size != 0 or mean == 0 else INFINITY, answer.noise * unit * size,
            answer.interpolation * unit * size, abs(answer.bias) * unit * size,
            answer.support * unit * size, answer.freedom,
        )


cdef inline int integrate(Host* host, const Problem* problem) noexcept nogil:
    """Fills the problem's tables and returns a Status. A refusal is only a part's verdict."""
    cdef Method method
    cdef Survey* survey = &method.survey
    cdef size_t n = problem.n, columns = problem.columns, column
    clear_answers(problem)
    if not (all_finite(problem.x, n * problem.d) and all_finite(problem.y, n * columns)):
        fail(host, NOT_FINITE)
    if n < 2 or problem.part_count == 0:
        refuse(problem, TOO_FEW_PLACES)
        return host.status
    if host.status != OK or not open_method(&method, host, problem):
        return host.status

    cdef bint sharing = columns > 1 or problem.k > 0
    cdef Variogram own, shared = Variogram(0, 0, 0, 0)
    cdef double votes = 0, vote
    for column in range(columns):
        take_up_column(&method, column)
        own = fit_line(&method.line) if method.on_line else fit_field(&method.weighing)
        weigh(&method, own, True)
        if stopped(host, 0):
            return host.status
        record_own(&method, column)
        host.done = (column + 1.0) / (columns * (1 + sharing))
        # Smoothing harms a rough column more than its lack harms a noisy one.
        vote = (survey.sites.varies + 1e-9) / (1 + own.nugget)
        votes += vote
        shared = Variogram(
            shared.nugget + vote * own.nugget, shared.decay + vote * own.decay,
            shared.smoothness + vote * own.smoothness, shared.trend + vote * own.trend,
        )
    shared = Variogram(
        shared.nugget / votes, shared.decay / votes, shared.smoothness / votes, shared.trend / votes
    )
    if problem.k > 0 and method.on_line:
        shared = line_variogram_for(&method.line, problem.k)
    elif problem.k > 0:
        shared = field_variogram_for(survey, problem.k)
    for column in range(columns):
        if sharing:
            take_up_column(&method, column)
            weigh(&method, shared, False)
        if stopped(host, 0):
            return host.status
        record_final(&method, column)
        host.done = 1 - (columns - 1.0 - column) / (2 * columns)
    return host.status
