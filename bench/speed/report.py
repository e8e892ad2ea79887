"""The Markdown tables, and which aims were missed."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median

from bench.speed.desks import PATHS
from bench.speed.mix import TAKEN, Taken
from bench.speed.peers import PEERS
from bench.speed.rounds import Sample
from bench.speed.starting import UP
from bench.tables import markdown_table

_MOST_FOR_TWO, _MOST_START_SECONDS = 1.15, 5
_MOST_MEAN_CALLS, _MOST_MEAN_MAIN_CALLS = 0.45, 0.15

Samples = Mapping[tuple[str, str], list[Sample]]


class Report:
    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._paths = [name for name in PATHS if any(name == key[0] for key in samples)]
        self._peers = [name for name in PEERS if any(name == key[0] for key in samples)]
        self.tables: list[str] = []
        self.missed: list[str] = []

    def turns(self) -> None:
        rows = []
        for name in (*self._paths, *self._peers):
            alike = "first" if name in PATHS else "cpu"
            counted = alike if (name, alike) in self._samples else "slow"
            row = [f"Switchdesk, {PATHS[name].title}" if name in PATHS else PEERS[name][0]]
            row += [
                self._shown(name, counted, "calls", "{:.3g}"),
                self._shown(name, counted, "prompt_bytes", "{:,.0f}"),
            ]
            row += [self._shown(name, "slow", "p50", "{:,.0f} ms")]
            rows.append(row + [self._shown(name, measure, "cpu", "{:.1f} ms") for measure in ("cpu", alike)])
        self._table(["", "model calls", "prompt bytes", "p50, 400 ms model", "CPU a turn", "CPU a first turn"], rows)

    def ratios(self) -> None:
        rows = [
            [
                PATHS[name].title,
                self._ratio(name, "slow", "p50", PATHS[name].most_time),
                self._ratio(name, "cpu", "cpu", PATHS[name].most_cpu),
                self._ratio(name, "first", "cpu"),
            ]
            for name in self._paths
            if self._peers
        ]
        self._table(["ratio to the best peer", "p50, 400 ms model", "CPU a turn", "CPU a first turn"], rows)

    def processes(self) -> None:
        rounds = {name: self._samples[name, "cpu"] for name in self._paths if (name, "cpu") in self._samples}
        names = sorted({p for own in rounds.values() for p in own[0].processes}, key=lambda p: (p == "shop", p))
        rows = [
            [PATHS[name].title, *(f"{median(s.processes.get(p, 0) for s in own):.2f}" for p in names)]
            for name, own in rounds.items()
        ]
        known = {"desk": "gateway and coordinator", "nats": "NATS", "redis": "Redis", "shop": "the shop, apart"}
        self._table(["ms of CPU a turn", *(known.get(p, f"`{p}`") for p in names)], rows)

    def two_intents(self) -> None:
        rows = []
        for name in self._paths:
            if two := self._of(name, "two", "p50"):
                one, title = self._of(name, "slow", "p50"), PATHS[name].title
                ratio = self._paired(f"two intents, {title}", two, one, _MOST_FOR_TWO)
                rows.append([title, f"{median(one):,.0f} ms", f"{median(two):,.0f} ms", ratio])
        self._table(["p50, 400 ms model", "one intent", "two intents", "ratio"], rows)

    def mix(self, taken: list[Taken]) -> None:
        languages = sorted({each.language for each in taken})
        groups = {"all": taken} | {name: [t for t in taken if t.language == name] for name in languages}
        rows = [["messages", *(len(own) for own in groups.values())]]
        rows += [[path, *(f"{fmean(t.path == path for t in own):.1%}" for own in groups.values())] for path in TAKEN]
        for title, field, most in (
            ("mean model calls a turn", "calls", _MOST_MEAN_CALLS),
            ("of them on the main tier", "main_calls", _MOST_MEAN_MAIN_CALLS),
        ):
            overall, *means = (fmean(getattr(t, field) for t in own) for own in groups.values())
            rows.append([title, f"{overall:.2f}{self._verdict(title, overall, most)}", *(f"{m:.2f}" for m in means)])
        sizes = (fmean(t.prompt_bytes for t in own) for own in groups.values())
        rows.append(["mean prompt bytes a turn", *(f"{size:,.0f}" for size in sizes)])
        judged = [[t.wrong_skill for t in own if t.wrong_skill is not None] for own in groups.values()]
        wrong = [f"{sum(own)} of {len(own)} ({fmean(own):.1%})" if own else "no labels" for own in judged]
        rows.append(["wrong skills", *wrong])
        rows.append(["loops whose words were not used", *(sum(t.loop_unused for t in own) for own in groups.values())])
        self._table(["in-scope first messages", *({"en": "English", "zh": "Chinese"}.get(g, g) for g in groups)], rows)

    def starts(self, seconds: dict[str, list[float]]) -> None:
        rows = []
        for name, own in seconds.items():
            verdict = self._verdict(name, median(own), _MOST_START_SECONDS) if name.startswith(UP) else ""
            rows.append([name, f"{median(own):.2f} ({min(own):.2f} to {max(own):.2f}){verdict}"])
        self._table(["start", "seconds"], rows)

    def _of(self, name: str, measure: str, field: str) -> list[float]:
        return [getattr(sample, field) for sample in self._samples.get((name, measure), [])]

    def _shown(self, name: str, measure: str, field: str, form: str) -> str:
        return form.format(median(values)) if (values := self._of(name, measure, field)) else "not run"

    def _ratio(self, name: str, measure: str, field: str, most: float | None = None) -> str:
        if not (own := self._of(name, measure, field)):
            return "not run"
        best = min((self._of(peer, "cpu" if field == "cpu" else measure, field) for peer in self._peers), key=median)
        return self._paired(f"{field}, {PATHS[name].title}", own, best, most)

    def _paired(self, what: str, own: list[float], other: list[float], most: float | None) -> str:
        """Each round is compared with itself."""
        ratios = [a / b for a, b in zip(own, other, strict=True)]
        middle, low, high = (f"{r:.{3 if r < 0.1 else 2}f}" for r in (median(ratios), min(ratios), max(ratios)))
        return f"{middle} ({low} to {high}){self._verdict(what, median(ratios), most) if most else ''}"

    def _verdict(self, what: str, value: float, most: float) -> str:
        if value > most:
            self.missed.append(what)
        return f"; aim {most:g}, {'**missed**' if value > most else 'met'}"

    def _table(self, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if rows := list(rows):
            self.tables.append(markdown_table(headings, rows))
