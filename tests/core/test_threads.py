import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from r2mkl.core.threads import stop_if_abandoned, thread_team
from r2mkl.solvers.kernel_svm.smo import SVMProblem, solve_svm


def blas_threads():
    return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}


def test_a_team_takes_over_the_blas_budget_and_gives_it_back():
    with threadpool_limits(3):
        with thread_team() as team:
            assert (team.size, blas_threads()) == (3, {1})
        assert blas_threads() == {3}


OVERLAPPING_TEAMS = """
import threading
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_limits
from r2mkl.core.threads import thread_budget, thread_team

setter = threading.Thread(target=threadpool_limits, args=(3,))  # as OMP_NUM_THREADS=3 would
setter.start()
setter.join()
first_in, second_in, first_out = (threading.Event() for _ in range(3))

def first():
    with thread_team():
        first_in.set()
        second_in.wait(10)
    first_out.set()

def second():
    first_in.wait(10)
    with thread_team():
        second_in.set()
        first_out.wait(10)

with ThreadPoolExecutor(2) as pool:
    for task in [pool.submit(first), pool.submit(second)]:
        task.result()
    print(thread_budget())
"""


def test_teams_of_several_threads_leave_blas_as_they_found_it():
    assert subprocess.check_output([sys.executable, "-c", OVERLAPPING_TEAMS]).strip() == b"3"


def test_members_work_at_the_same_time_and_results_keep_their_order():
    barrier = threading.Barrier(3, timeout=10)

    def meet(item):
        barrier.wait()
        return item

    with threadpool_limits(3), thread_team() as team:
        assert team.map(meet, range(6)) == list(range(6))


def test_work_may_use_a_team_itself():
    def inner(count):
        with thread_team() as team:
            return sum(team.map(abs, range(count)))

    with threadpool_limits(2), thread_team() as team:
        assert team.map(inner, [3, 4, 5, 6]) == [3, 6, 10, 15]


def test_an_error_reaches_the_caller_and_restores_blas():
    with threadpool_limits(2):
        with pytest.raises(ZeroDivisionError), thread_team() as team:
            team.map(lambda item: 1 / item, [1, 2, 0, 3])
        assert blas_threads() == {2}


def map_again():
    with thread_team() as team:
        team.map(abs, [1])


def solve_an_svm():
    solve_svm(np.eye(2), SVMProblem.classification(np.array([True, False]), 1.0))


@pytest.mark.parametrize("step", [stop_if_abandoned, map_again, solve_an_svm])
def test_ctrl_c_ends_the_long_loops_of_other_threads(step):
    barrier, ran_to_the_end = threading.Barrier(2, timeout=10), []

    def work(item):
        barrier.wait()
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        for _ in range(1000):
            step()
            time.sleep(0.01)
        ran_to_the_end.append(item)

    with threadpool_limits(2), thread_team() as team:
        with pytest.raises(KeyboardInterrupt):
            team.map(work, range(2))
        assert not ran_to_the_end
        assert team.map(lambda item: (barrier.wait(), step(), item)[-1], range(2)) == [0, 1]
