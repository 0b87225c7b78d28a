# first() works on small objects, through properties, methods and operators.
# second() runs the JSON codec, which is native.
import json

from compare import compare

RECORDS = [{"id": i, "name": f"item {i}", "price": i / 4} for i in range(3000)]


class Money:
    __slots__ = ("cents",)

    def __init__(self, cents):
        self.cents = cents

    def __add__(self, other):
        return Money(self.cents + other.cents)


class Item:
    def __init__(self, count, cents):
        self._count = count
        self.cents = cents

    @property
    def count(self):
        return self._count

    def price(self):
        return Money(self.count * self.cents)


class Offer(Item):
    def price(self):
        return super().price() + Money(-5)


def first():
    total = Money(0)
    for item in [(Item if i % 4 else Offer)(i % 7, i) for i in range(5000)]:
        if item.count > 0:
            total += item.price()
    return total


def second():
    return json.loads(json.dumps(RECORDS))


compare(first, second)
