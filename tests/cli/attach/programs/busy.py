import threading, time, zlib

DATA = bytes(range(256)) * 400


def squeeze():
    return zlib.compress(DATA, 9)


def größe(depth):
    if depth:
        return größe(depth - 1)
    total = 0
    for i in range(20000):
        total += i * i


def key(x):
    return sum(i for i in range(20))


def rest():
    time.sleep(0.002)


def work():
    while True:
        squeeze()
        größe(3)
        sorted(range(500), key=key)
        exec("for _ in range(5000): pass")
        rest()


threading.Thread(target=threading.Event().wait, name="idler", daemon=True).start()
print("ready", flush=True)
work()
