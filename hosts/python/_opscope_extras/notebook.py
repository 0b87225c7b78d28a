"""The cell magic `%%opscope`, for IPython and Jupyter."""

import ast
import html
from typing import Any

from _opscope_extras.recording import Recording

FRAME = (
    '<iframe sandbox="allow-scripts" title="Profile of this cell" srcdoc="{}" '
    'style="width: 100%; height: 640px; border: 1px solid #8884; resize: vertical"></iframe>'
)


def framed(page: str) -> str:
    """Without a base of its own, the page's links would lead to the notebook's address."""
    return FRAME.format(html.escape(page.replace("<head>", '<head><base href="about:srcdoc">', 1)))


def compile_cell(shell: Any, cell: str) -> tuple[Any, Any]:
    """Its statements, and the expression at its end whose value IPython shows."""
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source, shell.execution_count)
    tree = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    return shell.compile(tree, name, "exec"), last and shell.compile(
        ast.Expression(last), name, "eval"
    )


def show(shell: Any, recording: Recording) -> None:
    print(recording.summary, end="", flush=True)
    if recording.path.exists() and hasattr(shell, "kernel"):
        page = framed(recording.html())
        shell.display_pub.publish(
            {"text/html": page, "text/plain": f"The profile {recording.path}"}
        )


def register(shell: Any) -> None:
    def opscope(line: str, cell: str) -> Any:
        """Profiles this cell, and shows the result. `%%opscope FILE` keeps the profile."""
        recording = Recording(line.strip() or None, "")
        statements, expression = compile_cell(shell, cell)
        variables = shell.user_global_ns, shell.user_ns
        try:
            with recording:
                exec(statements, *variables)
                return expression and eval(expression, *variables)
        finally:
            show(shell, recording)

    shell.register_magic_function(opscope, "cell")
