from threadpoolctl import threadpool_info, threadpool_limits

from ecgpipe.parallel import Workers, one_blas_thread


def blas_threads_after_a_limit(shared, item):
    with one_blas_thread():
        pass
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_no_task_lifts_the_limit_on_blas_threads_while_others_run():
    with threadpool_limits(2), Workers(None, 2) as workers:
        assert workers.map(blas_threads_after_a_limit, range(4)) == [{1}] * 4
