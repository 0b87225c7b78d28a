# first() raises exceptions through several frames and a context manager.
# second() sieves primes, in a loop with no call.
from compare import compare


class Invalid(Exception):
    pass


class Transaction:
    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.failed = kind is not None


def parse(field):
    try:
        return int(field)
    except ValueError as error:
        raise Invalid(field) from error


def store(table, field):
    with Transaction():
        table[parse(field)] += 1


def first():
    table = {}
    for field in ["12", "x", "7", "", "40"] * 500:
        try:
            store(table, field)
        except KeyError:
            table[int(field)] = 1
        except Invalid:
            pass


def second():
    is_prime = [True] * 50000
    for i in range(2, 50000):
        if is_prime[i]:
            for multiple in range(i * i, 50000, i):
                is_prime[multiple] = False


compare(first, second)
