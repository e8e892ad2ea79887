from router.coordinator.execution import pause_after


def test_repeats_of_a_write_back_off():
    repeats = [1.0]
    while repeats[-1] < 6 * 3600:
        repeats.append(repeats[-1] + pause_after(repeats[-1]))
    assert sum(at <= 40 for at in repeats) == 5
    assert len(repeats) < 25
