/** Line icons on a grid of 24. */

/** @type {Record<string, string>} */
const PATHS = {
  alert: "M12 4 3 20h18zM12 10v4M12 17v.1",
  chart: "M6 19v-6M12 19V5M18 19v-9",
  check: "m5 13 4.5 4.5L19 7",
  close: "m6 6 12 12M18 6 6 18",
  code: "m8 7-5 5 5 5M16 7l5 5-5 5",
  contrast: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M12 9h4M12 12h5M12 15h4",
  copy: "M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2M5 15l-1-1V6a2 2 0 0 1 2-2h8l1 1",
  database: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  down: "M12 5v14M6 13l6 6 6-6",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  edit: "m4 20 1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  first: "M7 6v12M17 6l-6 6 6 6",
  folder: "M4 7a2 2 0 0 1 2-2h3.5l2 2.5H18a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2z",
  follow: "M5 6v5a3 3 0 0 0 3 3h11M15 10l4 4-4 4",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5M12 8v.1",
  key: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.5 12.5 20 4M16.5 7.5l3 3",
  last: "M17 6v12M7 6l6 6-6 6",
  more: "M5.5 11.5h1v1h-1zM11.5 11.5h1v1h-1zM17.5 11.5h1v1h-1z",
  next: "m9 6 6 6-6 6",
  note: "M7 4h10a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M9 9h6M9 12.5h6M9 16h3",
  pin: "M7 4h10v16l-5-4-5 4z",
  play: "M7 5v14l12-7z",
  plus: "M12 5v14M5 12h14",
  previous: "m15 6-6 6 6 6",
  redo: "M19.5 13a7.5 7.5 0 1 1-2.2-6.3L20 9.5M20 4.5v5h-5",
  sidebar: "M6 5h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2M10 5v14",
  sliders: "M4 8h16M4 16h16M9 5v6M15 13v6",
  stop: "M8 8h8v8H8zM10 10h4v4h-4zM12 11v2",
  table: "M6 5h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2M4 10h16M10 10v9",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  up: "M12 19V5M6 11l6-6 6 6",
  upload: "M12 16V5M7.5 9.5 12 5l4.5 4.5M5 20h14",
};
const SVG = "http://www.w3.org/2000/svg";

/** @param {string} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "glyph");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

/** Draws the icons that index.html asks for. */
export function drawIcons() {
  for (const element of document.querySelectorAll("[data-icon]")) {
    element.prepend(icon(element.getAttribute("data-icon") ?? ""));
    if (element.ariaLabel) element.setAttribute("title", element.ariaLabel);
  }
}
