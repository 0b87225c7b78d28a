# first() builds long strings by appending, which only a specialised op does in place.
# second() converts and sorts numbers.
from compare import compare


def first():
    text = ""
    for _ in range(8000):
        text += "x" * 40
    table = ""
    for i in range(8000):
        table += f"<td>{i}</td>"
        if i % 8 == 7:
            table += "</tr>\n<tr>"
    return len(text) + len(table)


def second():
    return len(sorted(str(i * 7919 % 15000) for i in range(15000)))


compare(first, second)
