// Not a module, so that it runs before the first paint. The admin uses the same storage key.
try {
  const theme = JSON.parse(localStorage.getItem("adminTheme"));
  if (theme === "light" || theme === "dark") document.documentElement.dataset.theme = theme;
} catch {
  // Without storage, the system's theme applies.
}
