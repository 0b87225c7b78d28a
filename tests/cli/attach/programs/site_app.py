def render():
    return sum(i * i for i in range(50000))


def app(environ, start_response):
    start_response("200 OK", [])
    return [str(render()).encode()]
