"""What a comparison found, in one to three sentences."""

from collections.abc import Sequence

import numpy as np

from r2mkl.core.text import counted, printable
from r2mkl.report.comparison.contrasts import LEVEL, Comparison, Contrast, Question, Verdict
from r2mkl.report.comparison.permutations import PermutationTest
from r2mkl.report.comparison.roles import ComparedModel, Role
from r2mkl.report.wording import listed, p_words


def finding_of(comparison: Comparison, permutations: Sequence[PermutationTest] = ()) -> str:
    return printable(" ".join(filter(None, _sentences(comparison, permutations))))


def _sentences(comparison: Comparison, permutations: Sequence[PermutationTest]) -> list[str]:
    if not comparison.methods:
        return ["No method beyond the baseline ran on every split, so there is nothing to compare."]
    leader = comparison.methods[0]
    score = score_in_full(comparison, leader)
    shuffling = _shuffling(permutations[-1]) if permutations else ""
    opening = f"The leading method is {leader.name} ({score})"
    if np.isnan(comparison.main.score(leader.name).low):
        untested = "With a single set of test rows, no difference between methods can be tested"
        return [f"{opening}{shuffling}.", f"{untested}; set evaluation.folds."]
    later = [_among_methods(comparison), _about_views(comparison)]
    if not (tests := comparison.contrasts(Question.BASELINE)):
        return [f"{opening}, with no baseline to test it against{shuffling}.", *later]
    baseline = f"the baseline's {score_words(comparison, tests[0].second)}"
    evidence = f"({adjusted_p_words(tests[0])}){shuffling}"
    if tests[0].outcome is Verdict.BETTER:
        return [f"{opening}, and it clearly beats {baseline} {evidence}.", *later]
    if steadier := [each.first.name for each in _with(Verdict.BETTER, tests)]:
        unclear = f"but unlike {listed(steadier)} it does not clearly beat {baseline} {evidence}"
        return [f"{opening}, {unclear}.", *later]
    alone = _with(Verdict.BETTER, comparison.contrasts(Question.VIEW))
    subject = "No combination of the views" if alone else "No method"
    none = f"{subject} clearly beats {baseline}{shuffling}."
    leading = f"The leader is {leader.name} ({score}; {adjusted_p_words(tests[0])})."
    return [none, leading, _view_alone(comparison, alone[0]) if alone else ""]


def _shuffling(test: PermutationTest) -> str:
    evidence = f"({p_words(test.p)} from {counted(test.n_permutations, 'permutation')})"
    if test.p <= LEVEL:
        return f"; shuffled labels rarely score as well {evidence}"
    if not test.n_as_good:
        return f"; the permutations are too few to rule out chance {evidence}"
    return f"; a permutation test does not rule out chance {evidence}"


def _view_alone(comparison: Comparison, test: Contrast) -> str:
    evidence = f"{score_words(comparison, test.first)}, {adjusted_p_words(test)}"
    return f"The view {test.first.view} does beat the baseline on its own ({evidence})."


def _among_methods(comparison: Comparison) -> str:
    tests = comparison.contrasts(Question.LEADER)
    beaten, level = (
        [each.second.name for each in _with(outcome, tests)]
        for outcome in (Verdict.BETTER, Verdict.UNCLEAR)
    )
    if not level:
        return "It clearly beats every other method." if beaten else ""
    if not beaten:
        return "There is no clear difference between it and any other method."
    return f"It clearly beats {listed(beaten)}, but not {listed(level, 'or')}."


def _about_views(comparison: Comparison) -> str:
    text = "; ".join(filter(None, (_combining(comparison), _dropping(comparison))))
    return text and f"{text[0].upper()}{text[1:]}."


def _combining(comparison: Comparison) -> str:
    if not (tests := comparison.contrasts(Question.COMBINING)):
        return ""
    name = tests[0].first.name
    if unbeaten := [each for each in tests if each.outcome is not Verdict.BETTER]:
        test = unbeaten[0]
        relation = "clearly worse" if test.outcome is Verdict.WORSE else "not clearly better"
        evidence = f"{score_words(comparison, test.second)}, {adjusted_p_words(test)}"
        rival = f"{test.second.view} alone ({evidence})"
        return f"combining is not shown to help: {name} is {relation} than {rival}"
    tried = {each.second.view for each in tests}
    ran_alone = [row.view for row in comparison.models if row.role is Role.SINGLE]
    if untried := [
        view for view in dict.fromkeys([*comparison.views, *ran_alone]) if view not in tried
    ]:
        lack = f"there is no result for {listed(untried, 'or')} alone"
        return f"whether combining helps is open: {name} beats the views that ran, but {lack}"
    best, p = tests[0].second, adjusted_p_words(max(tests, key=lambda each: each.p))
    rival = f"the best being {best.view} at {score_words(comparison, best)}"
    return f"combining helps: {name} clearly beats every single view, {rival} ({p})"


def _dropping(comparison: Comparison) -> str:
    if not (tests := comparison.contrasts(Question.DROPPING)):
        return ""
    wholes, effects = listed(dict.fromkeys(each.second.name for each in tests), "or"), []
    for outcome, verb in ((Verdict.WORSE, "hurts"), (Verdict.BETTER, "improves")):
        if clear := _with(outcome, tests):
            views = listed(dict.fromkeys(each.first.view for each in clear), "or")
            affected = listed(dict.fromkeys(each.second.name for each in clear), "or")
            effects.append(f"dropping {views} clearly {verb} {affected}")
    return ", and ".join(effects) or f"dropping a view makes no clear difference to {wholes}"


def _with(outcome: Verdict, tests: Sequence[Contrast]) -> list[Contrast]:
    return [each for each in tests if each.outcome is outcome]


def adjusted_p_words(test: Contrast) -> str:
    return f"adjusted {p_words(test.adjusted_p)}"


def score_words(comparison: Comparison, row: ComparedModel) -> str:
    measure = comparison.main.measure
    return measure.text(comparison.main.score(row.name).estimate) + measure.unit


def score_in_full(comparison: Comparison, row: ComparedModel) -> str:
    measure, score = comparison.main.measure, comparison.main.score(row.name)
    bounds = f", 95% interval {measure.text(score.low)} to {measure.text(score.high)}"
    text = f"{measure.noun} {score_words(comparison, row)}"
    return text if np.isnan(score.low) else text + bounds
