"""Looks things up in the JSON report of a finished run."""


class Profile:
    def __init__(self, report, process):
        self.report = report
        self.process = process

    def __getitem__(self, key):
        return self.report[key]

    def functions(self, name):
        return [each for each in self["functions"] if each["name"] == name]

    def function(self, name):
        (found,) = self.functions(name)
        return found

    def calls(self, name):
        return sum(each["calls"] for each in self.functions(name))

    @property
    def native_calls(self):
        return {each["name"]: each["calls"] for each in self["natives"]}

    def sites(self, name):
        functions = self["functions"]
        return [each for each in self["sites"] if functions[each["function"]]["name"] == name]

    def callers(self, name):
        names = [each["name"] for each in self["functions"]]
        return {names[call["caller"]] for call in self["calls"] if names[call["callee"]] == name}

    def line(self, path, mark):
        """The figures of the line that ends in `# @mark`; zeros if it has none."""
        wanted = (str(path), marked_line(path, mark))
        found = [each for each in self["lines"] if (each["file"], each["line"]) == wanted]
        return found[0] if found else {"hits": 0, "ops": 0, "self_ns": 0}


def marked_line(path, mark):
    lines = path.read_text().split("\n")
    (number,) = [i for i, text in enumerate(lines, 1) if text.endswith(f"# @{mark}")]
    return number


def exact_figures(report):
    """All that is exact in a profile, in terms that do not depend on the order of its rows."""
    names = [(each["name"], each["file"], each["line"]) for each in report["functions"]]
    return {
        "functions": {
            name: (each["calls"], each["ops"]) for name, each in zip(names, report["functions"])
        },
        "sites": {
            (names[site["function"]], site["offset"], site["op"]): (site["count"], site["escapes"])
            for site in report["sites"] or []
            if site["count"]
        },
        "calls": {
            (call["caller"] is not None and names[call["caller"]], call["line"])
            + (names[call["callee"]], call["count"])
            for call in report["calls"]
            if call["count"]
        },
        "pairs": {(pair["first"], pair["second"]): pair["count"] for pair in report["pairs"] or []},
    }
