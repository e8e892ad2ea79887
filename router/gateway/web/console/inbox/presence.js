// Tells the desk that this operator is here, from any page of the console, and shows how much waits.

import { deviceStore } from "../../shared/storage.js";
import { api } from "../api.js";

const RETRY_SECONDS = 5;
const report = (onDuty) => api.json("/v1/operator/presence", { method: "PUT", body: { on_duty: onDuty } });

let timer;

/** Its `change` event follows each report. */
export const presence = Object.assign(new EventTarget(), { staffing: null });

export const isOnDuty = () => !deviceStore.get("offDuty");

export function setOnDuty(onDuty) {
  deviceStore.set("offDuty", !onDuty);
  return keepPresent();
}

/** Before signing out, so that no customer is promised an operator who has left. */
export const goOffDuty = () => report(false).catch(() => {});

/** Reports now, and then for as long as the operator is signed in. */
export async function keepPresent() {
  clearTimeout(timer);
  if (!api.operator) return;
  const staffing = await report(isOnDuty()).catch(() => null);
  clearTimeout(timer);
  timer = setTimeout(keepPresent, (staffing?.again_seconds ?? RETRY_SECONDS) * 1000);
  if (!staffing) return;
  const count = staffing.waiting + staffing.approvals;
  document.querySelector('#pages a[href="#inbox"]').dataset.waiting = count;
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  presence.staffing = staffing;
  presence.dispatchEvent(new Event("change"));
}
