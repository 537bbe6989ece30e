"use strict";
// Zooming, panning and selection in the graph. The page is complete without this script.
const ZOOM_STEP = 1.4;
const MAX_SCALE = 3;
const MIN_READABLE_SCALE = 0.7;
const MAX_CLICK_DISTANCE = 4; // in pixels; a longer movement is a drag

const viewport = document.getElementById("viewport");
const graph = viewport.querySelector("svg");
const selector = document.getElementById("variable");
const nodes = [...graph.querySelectorAll(".node")];
const edges = [...graph.querySelectorAll(".edge")];
const { width, height } = graph.viewBox.baseVal;
let scale = 1;
let dragDistance = 0;

function computeFittingScale() {
  const maxHeight = parseFloat(getComputedStyle(viewport).maxHeight);
  return Math.min(1.15, (viewport.offsetWidth - 4) / width, (maxHeight - 4) / height);
}

// A graph that is readable at the width of the page gets the height that it needs.
function extendViewport() {
  const readableScale = Math.min(0.85, (viewport.offsetWidth - 4) / width);
  if (readableScale > 0.5 && readableScale > computeFittingScale()) {
    viewport.style.maxHeight = `${height * readableScale + 4}px`;
  }
}

// Keeps the point at the center of the viewport where it is.
function setScale(requestedScale) {
  const centerX = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
  const centerY = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
  scale = Math.min(Math.max(requestedScale, computeFittingScale()), MAX_SCALE);
  graph.style.width = `${width * scale}px`;
  viewport.scrollLeft = centerX * viewport.scrollWidth - viewport.clientWidth / 2;
  viewport.scrollTop = centerY * viewport.scrollHeight - viewport.clientHeight / 2;
}

// `index` is the variable's index as a string, or "" to clear the selection.
function selectVariable(index) {
  selector.value = index;
  graph.classList.toggle("has-selection", index !== "");
  const relatedIndices = new Set([index]);
  for (const edge of edges) {
    const { parent, child } = edge.dataset;
    if (edge.classList.toggle("related", parent === index || child === index)) {
      relatedIndices.add(parent).add(child);
    }
  }
  for (const node of nodes) {
    node.classList.toggle("related", relatedIndices.has(node.dataset.index));
    node.classList.toggle("selected", node.dataset.index === index);
  }
  const selection = document.getElementById("selection");
  selection.replaceChildren();
  if (index === "") return;
  const family = document.getElementById(`family-${index}`).cloneNode(true);
  family.removeAttribute("id");
  selection.append(family);
  if (scale < MIN_READABLE_SCALE) setScale(MIN_READABLE_SCALE);
  nodes[index].scrollIntoView({ block: "center", inline: "center" });
}

selector.addEventListener("change", () => selectVariable(selector.value));
graph.addEventListener("pointerdown", () => (dragDistance = 0));
graph.addEventListener("pointermove", (event) => {
  if (event.buttons !== 1 || event.pointerType !== "mouse") return;
  dragDistance += Math.hypot(event.movementX, event.movementY);
  viewport.scrollBy(-event.movementX, -event.movementY);
});
graph.addEventListener("click", (event) => {
  if (dragDistance > MAX_CLICK_DISTANCE) return;
  selectVariable(event.target.closest(".node")?.dataset.index ?? "");
});
document.getElementById("zoom-in").addEventListener("click", () => setScale(scale * ZOOM_STEP));
document.getElementById("zoom-out").addEventListener("click", () => setScale(scale / ZOOM_STEP));
document.getElementById("zoom-fit").addEventListener("click", () => setScale(0));
document.getElementById("toolbar").hidden = false;
extendViewport();
setScale(0);
