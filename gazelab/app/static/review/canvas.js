// What the stage and the traces share.

const style = getComputedStyle(document.querySelector(".review"));

export const colour = (name) => style.getPropertyValue(`--${name}`).trim();

export const eyeColour = (eye) => colour(eye === "right" ? "right" : "left");

export const font = (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}`;

/** A blank context whose units are the page's pixels, with its width and height. */
export function cleared(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = "round";
  context.textBaseline = "middle";
  return [context, width, height];
}

export const clamped = (value, least, most) => Math.min(most, Math.max(least, value));
