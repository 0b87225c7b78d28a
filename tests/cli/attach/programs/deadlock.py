import threading

left, right = threading.Lock(), threading.Lock()
both_hold_one = threading.Barrier(2, lambda: print("ready", flush=True))


def take(first, second):
    with first:
        both_hold_one.wait()
        second.acquire()


def dive(depth):
    return dive(depth - 1) if depth else take(right, left)


threading.Thread(target=take, args=(left, right), name="Ärger \x1b[2J").start()
dive(500)
