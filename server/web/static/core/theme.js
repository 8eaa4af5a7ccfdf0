// Light or dark: as the system is, unless the button has chosen the other.

const THEME_KEY = "benchd.theme";

/** @param {HTMLElement} button */
export function followTheme(button) {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
  const root = document.documentElement;

  function apply() {
    root.dataset.theme = localStorage.getItem(THEME_KEY) ?? systemTheme();
    button.textContent = root.dataset.theme === "dark" ? "Light" : "Dark";
    dispatchEvent(new Event("themechange"));
  }

  button.addEventListener("click", () => {
    const wanted = root.dataset.theme === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) {
      localStorage.removeItem(THEME_KEY);
    } else {
      localStorage.setItem(THEME_KEY, wanted);
    }
    apply();
  });
  systemIsDark.addEventListener("change", apply);
  apply();
}
