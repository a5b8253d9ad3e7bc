import { element } from "../../dom.js";
import { copyable } from "../copyable.js";
import { showSheet } from "../view.js";
import { anyOf, say } from "../../words.js";
import { pressed } from "./fields.js";

const NARROWEST_TABLET = 600;

function device() {
  // An iPad calls itself a Mac, but no Mac has a touch screen.
  const { userAgent, maxTouchPoints } = navigator;
  const handheld = /Android|Mobi|iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);
  if (!handheld && matchMedia("(any-pointer: fine), (any-pointer: none)").matches) return "desktop";
  return Math.min(screen.width, screen.height) < NARROWEST_TABLET ? "phone" : "tablet";
}

function askForDevice(devices, wayOut) {
  const allowed = anyOf(devices.map((name) => say(`device_${name}`)));
  showSheet(
    say("device_other"),
    element("p", {}, say("device_needed", { devices: allowed })),
    copyable(location.href, { className: "address" }),
    wayOut,
  );
  return new Promise(() => {});
}

function askForRoom({ width, height }, wayOut, fits) {
  const size = element("p", { className: "notice warn", role: "status" });
  showSheet(
    say("window_enlarge"),
    element("p", {}, say("window_advice")),
    size,
    element("p", {}, say("window_elsewhere")),
    copyable(location.href, { className: "address" }),
    wayOut,
  );
  return new Promise((resolve) => {
    const check = () => {
      size.textContent = [
        innerWidth < width && say("window_narrow", { pixels: innerWidth, needed: width }),
        innerHeight < height && say("window_low", { pixels: innerHeight, needed: height }),
      ].filter(Boolean).join(" ");
      if (!fits()) return;
      removeEventListener("resize", check);
      resolve();
    };
    addEventListener("resize", check);
    check();
  });
}

/** Resolves once the device and the window are good enough. Until then, says what to do. */
export async function meet(requirements, wayOut = null) {
  const fits = () => innerWidth >= requirements.width && innerHeight >= requirements.height;
  if (!requirements.devices.includes(device())) await askForDevice(requirements.devices, wayOut);
  if (!fits()) await askForRoom(requirements, wayOut, fits);
}

export async function run(requirements) {
  const giveUp = element("button", {}, say("equipment_give_up"));
  await Promise.race([meet(requirements, giveUp), pressed(giveUp)]);
  return { device: device(), window_width: innerWidth, window_height: innerHeight };
}
