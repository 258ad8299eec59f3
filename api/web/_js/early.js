// Runs before the first paint, so that a chosen theme does not flash.
try {
  const theme = localStorage.getItem("tanong-theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Storage is blocked, so the system's theme applies.
}
