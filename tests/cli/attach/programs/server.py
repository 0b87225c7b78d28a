import os, sys


def step():
    pass


def handle(count):
    for _ in range(count):
        step()


def serve():
    while line := os.read(0, 100).decode().strip():  # @read
        if line == "fork":
            if os.fork() == 0:
                handle(70)
                os._exit(0)
            os.wait()
        elif line == "exec":
            os.execv(sys.executable, [sys.executable, __file__, "done"])
        else:
            handle(int(line))
        print("done", flush=True)


print(sys.argv[1] if sys.argv[1:] else "ready", flush=True)
serve()
