// Light or dark: as the system has it, until the reader switches.

const { style } = document.documentElement;

/** A browser may refuse storage to a file, and then the choice lasts until the page is left. */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    return;
  }
}

export function restoreTheme() {
  withStorage((storage) => (style.colorScheme = storage.getItem("opscope theme") ?? ""));
}

export function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem("opscope theme", style.colorScheme));
}
