// Tells the desk that this operator is here, from any page of the console, and shows how much waits.

import { deviceStore } from "../../shared/storage.js";
import { api } from "../api.js";

const RETRY_SECONDS = 5;
const report = (body) => api.json("/v1/operator/presence", { method: "PUT", body });
const offDutyKey = () => `offDuty:${api.operator}`;

let timer;

/** Its `change` event follows each report. */
export const presence = Object.assign(new EventTarget(), { staffing: null });

export const isOnDuty = () => !deviceStore.get(offDutyKey());

export function setOnDuty(onDuty) {
  deviceStore.set(offDutyKey(), !onDuty);
  return keepPresent();
}

/** Before signing out, so that no customer is promised, or kept waiting for, an operator who has left. */
export const leave = () => report({ on_duty: false, signing_out: true }).catch(() => {});

/** Reports now, and then for as long as the operator is signed in. */
export async function keepPresent() {
  clearTimeout(timer);
  if (!api.operator) return;
  const staffing = await report({ on_duty: isOnDuty() }).catch(() => null);
  clearTimeout(timer);
  timer = setTimeout(keepPresent, (staffing?.again_seconds ?? RETRY_SECONDS) * 1000);
  if (!staffing || !api.operator) return;
  const count = staffing.waiting + staffing.approvals + staffing.unanswered;
  document.querySelector('#pages a[href="#inbox"]').dataset.waiting = count;
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  presence.staffing = staffing;
  presence.dispatchEvent(new Event("change"));
}
