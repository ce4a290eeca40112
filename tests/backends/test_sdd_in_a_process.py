"""The SDD library inside someone else's process: threads, little memory, deep vtrees and Ctrl-C."""

import subprocess
import sys
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they limit the address space as Linux does")


def run(script, megabytes=3_000):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({megabytes} << 20,) * 2)\n"
    command = [sys.executable, "-c", f"{limit}import plp, threading\n{dedent(script)}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_queries_from_threads_release_their_managers_and_leave_the_stack_size_alone():
    script = """
        import gc
        from concurrent.futures import ThreadPoolExecutor
        gc.disable()
        wet = plp.parse("0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler. p :- wet, \\\\+q. q :- \\\\+p.")

        def ask(turn):
            try:
                evidence = {"wet": False, "rain": True} if turn % 3 == 0 else {}
                semantics = "credal" if turn % 2 else "well-founded"
                answer = plp.query(wet, "wet", evidence=evidence, backend="sdd", semantics=semantics)["wet"]
                return answer.lower or answer.probability
            except plp.ImpossibleEvidence:
                return 0

        with ThreadPoolExecutor(4) as pool:
            print(sorted(set(pool.map(ask, range(200)))), threading.stack_size())
    """
    assert run(script) == "[0, 0.65] 0"


def test_too_little_memory_is_a_limit_and_not_an_exit():
    script = """
        try:
            plp.query(plp.parse("0.5::a."), "a", backend="sdd")
        except plp.LimitError as error:
            print(error.message)
    """
    assert "no memory left" in run(script, megabytes=220)


@pytest.mark.parametrize("semantics", ["well-founded", "credal"])
def test_a_deep_vtree_gets_a_deep_stack(semantics):
    script = f"""
        chain = plp.parse("on(0). 0.999::on(U) :- between(1,1500,U), T is U-1, on(T).")
        answer = plp.query(chain, "on(1500)", backend="sdd", semantics="{semantics}")["on(1500)"]
        print(answer.lower or answer.probability)
    """
    assert float(run(script, megabytes=1_500)) == pytest.approx(0.999**1500)


def test_ctrl_c_ends_the_solvers_thread():
    script = """
        import signal
        from backends.sdd.stack import on_large_stack

        def work():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while True:
                pass

        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            on_large_stack(work, 0)
        except KeyboardInterrupt:
            print(threading.active_count())
    """
    assert run(script) == "1"
