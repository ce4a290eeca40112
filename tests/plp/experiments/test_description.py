"""Sweeps from TOML, and what is wrong with them."""

import pytest

from compile.errors import PlpError
from plp.experiments.description import read_sweep


@pytest.fixture
def read(tmp_path):
    (tmp_path / "fixed.plp").write_text("0.5::a(X). query(a(1)).")
    (tmp_path / "silent.plp").write_text("0.5::a.")

    def read(text, **options):
        (tmp_path / "sweep.toml").write_text(text)
        return read_sweep(tmp_path / "sweep.toml", options)

    return read


def test_options_come_before_the_series_and_the_series_before_the_file(read):
    text = """
        timeout = 1
        repeats = 2
        memory = "1G"
        [[series]]
        family = "grid"
        timeout = 3
        repeats = 4
        sizes = [5, 3, 5]
    """
    [series] = read(text, timeout=9).series
    assert (series.timeout, series.repeats, series.memory, series.sizes) == (9, 4, 2**30, (3, 5))


def test_a_span_of_sizes_never_more_than_doubles(read):
    [series] = read('[[series]]\nfamily = "hmm"\nsizes = { from = 4, to = 120 }').series
    assert series.sizes == (4, 5, 10, 20, 30, 50, 100, 120)


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        ('family = "gird"', 4, "Did you mean grid?"),
        ('family = "hmm"\nsize = [1]', 5, "Did you mean sizes?"),
        ('family = "hmm"\nsizes = []', 5, "sizes must be a list of one or more"),
        ('family = "hmm"\nsizes = [1.5]', 5, "a whole number"),
        ('family = "hmm"\nsizes = { from = 9 }', 5, "a span such as"),
        ('family = "hmm"\nsizes = { from = 9, to = 3 }', 5, "from 9 down to 3"),
        ('family = "hmm"\nstart = 0', 5, "start must be a size"),
        ('family = "hmm"\nstart = { probolg = 3 }', 5, "Did you mean problog?"),
        ('files = ["*.plp"]\nstart = 1', 5, "no sizes to search"),
        ('family = "hmm"\nrepeats = true', 5, "a whole number"),
        ('family = "hmm"\ntimeout = nan', 5, "a number of seconds"),
        ('family = "hmm"\nmemory = "lots"', 5, "a size such as"),
        ('family = "hmm"\nname = "../up"', 5, "letters, digits"),
        ('family = "smokers"\nsizes = [2]', 5, "takes sizes from 3"),
        ('family = "hmm"\nsizes = [10_000_000_000]', 5, "takes sizes from 1 to"),
        ('family = "hmm"\nsolvers = ["probolg"]', 5, "Did you mean problog?"),
        ('family = "hmm"\nsolvers = ["toulbar2"]', 5, "not compared on the task query"),
        ('family = "roads-map"\nsemantics = "credal"', 5, "only with the task query"),
        ('family = "hmm"\nsolvers = ["problog"]\nsemantics = "credal"', 5, "no credal semantics"),
        ('family = "hmm"\naxis = "domain"', 5, "grows along the program axis"),
        ('family = "hmm"\nquery = "a"', 5, "query goes with program"),
        ('family = "hmm"\nfiles = ["*.plp"]', 5, "exactly one of"),
        ('family = "tractable-domain"\ndomain = 3', 5, "the sizes give the domain"),
        ('family = "grid"', 3, "two series are named grid"),
        ("sizes = [1]", 3, "exactly one of"),
        ('files = ["*.bif"]', 4, "no file matches"),
        ('generator = ["make"]\nsizes = [1]', 4, "must hold {size}"),
        ('program = "fixed.plp"', 4, "needs an axis"),
        ('program = "fixed.plp"\naxis = "domain"', 3, "needs sizes"),
        ('program = "fixed.plp"\naxis = "query"\nquery = "a(1)"', 6, "holds {i}"),
        ('program = "fixed.plp"\naxis = "program"\nsizes = [1]', 4, "must read the fact size(N)"),
        ('program = "absent.plp"\naxis = "domain"', 4, "there is no file"),
    ],
)
def test_a_fault_in_a_series_is_located(read, lines, line, message):
    with pytest.raises(PlpError) as raised:
        read(f'[[series]]\nfamily = "grid"\n[[series]]\n{lines}\n')
    assert message in raised.value.message
    assert raised.value.location.line == line


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[series", "is not TOML"),
        ("", "has no series"),
        ("version = 2", "the only version"),
        ('[series]\nfamily = "grid"', r"\[\[series\]\] table"),
        ('repeats = 1_000_000_000\n[[series]]\nfamily = "grid"', "the limit is 100,000"),
        ('[[series]]\nprogram = "silent.plp"\naxis = "domain"\nsizes = [1]', "has no query"),
        ('[[series]]\nprogram = "fixed.plp"\naxis = "query"\nquery = "a({i}"\nsizes = [1]', "<query>:1"),
    ],
)
def test_other_faults(read, text, message):
    with pytest.raises(PlpError, match=message):
        read(text)
