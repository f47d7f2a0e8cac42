"""The list scheduler, on a few ARMv7 instructions whose best order is plain."""

from gen.asm.allocate import allocate
from gen.asm.armv7 import Armv7, high, low
from gen.asm.ir import Instruction
from gen.asm.schedule import Policy, schedule

SLOW_LOADS = Policy(lookahead=8, latency={"ldr": 3})


def builder(looped=False):
    return Armv7(512, looped, {})


def scheduled(k, policy):
    allocate(k.code, [k.sp, *k.arguments])
    return [item for item in schedule(k.code, policy) if isinstance(item, Instruction)]


def notes(k, policy):
    return [item.note for item in scheduled(k, policy)]


def fillers(k, count):
    for i in range(count):
        k.mov(k.reg("filler"), i, note=f"filler {i}")


def load_after_fillers():
    k = builder()
    a = k.array_argument("a", 1)
    fillers(k, 4)
    word = k.fetch(a[0])
    k.add(word, word, 1, note="use")
    return k


def test_a_load_moves_up_just_far_enough_to_hide_its_latency():
    order = notes(load_after_fillers(), SLOW_LOADS)
    assert order == ["filler 0", "filler 1", "filler 2", "a[0]", "filler 3", "use"]


def test_no_lookahead_keeps_the_order():
    assert notes(load_after_fillers(), Policy(latency={"ldr": 3}))[-2:] == ["a[0]", "use"]


def test_a_load_passes_a_store_only_to_another_region():
    def order(same_region):
        k = builder()
        r, a = k.array_argument("r", 1), k.array_argument("a", 1)
        k.str_(k.constant("zero", 0), (r if same_region else k.scratch("r", 1))[0])
        word = k.fetch(a[0])
        k.add(word, word, 1)
        return [note for note in notes(k, SLOW_LOADS) if note]

    assert order(same_region=True) == ["r[0]", "a[0]"]
    assert order(same_region=False) == ["a[0]", "r[0]"]


def test_nothing_comes_between_a_carry_and_its_use():
    k = builder()
    x, y = k.argument("x"), k.argument("y")
    k.adds(x, x, 1, note="sets")
    k.adc(x, x, 0, note="uses")
    k.adds(y, y, 1, note="sets again")
    assert notes(k, Policy(8, latency={"adds": 9})) == ["sets", "uses", "sets again"]


def test_the_halves_of_a_q_register_are_independent():
    k = builder()
    q = k.quad("q")
    k.vmov_constant(low(q), 0, note="low")
    k.vshr(low(q), low(q), 1, note="low again")
    k.vmov_constant(high(q), 0, note="high")
    k.vshr(q, q, 1, note="both")
    assert notes(k, Policy(8, latency={"vmov": 3})) == ["low", "high", "low again", "both"]


def test_streams_take_turns_in_the_pattern():
    k = builder()
    for stream in "aaaabb":
        with k.stream(stream):
            k.mov(k.reg("x"), 0, note=stream)
    assert "".join(notes(k, Policy(8, pattern=("b", "a", "a")))) == "baabaa"


def test_nothing_enters_or_leaves_a_loop():
    k = builder(looped=True)
    a = k.array_argument("a", 2)
    fillers(k, 2)
    for i in k.repeat(2, (a, 1)):
        word = k.fetch(a[i])
        k.add(word, word, 1)
    fillers(k, 2)
    before = list(k.code)
    allocate(k.code, [k.sp, *k.arguments])
    after = schedule(k.code, SLOW_LOADS)
    fences = [
        i for i, item in enumerate(before) if not isinstance(item, Instruction) or item.target
    ]
    assert after != before
    assert all(set(after[:i]) == set(before[:i]) and after[i] is before[i] for i in fences)


def test_headings_stay_in_place():
    k = builder()
    a = k.array_argument("a", 1)
    fillers(k, 4)
    k.say("the load")
    word = k.fetch(a[0])
    k.add(word, word, 1)
    assert [item.heading for item in scheduled(k, SLOW_LOADS)].index("the load") == 4
