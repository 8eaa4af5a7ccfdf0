// What a device says about itself. For one that no node lists, a recent result speaks.

import { ago, card, note, toldFacts } from "../ui/parts.js";

/**
 * @param {Device | undefined} device
 * @param {Result | undefined} result
 */
export function specificationCard(device, result) {
  return device
    ? card(
        "Specification",
        note(device.spec?.architecture),
        toldFacts([
          ...(device.words?.specification ?? []),
          { name: "id", text: device.id, meaning: "" },
        ]),
      )
    : card(
        "Specification",
        note("From a result, as no node here lists this device"),
        toldFacts(result?.words.environment ?? []),
      );
}

/**
 * @param {Device | undefined} device
 * @param {Result | undefined} result
 */
export function countersCard(device, result) {
  const counters =
    device?.words?.counters ??
    (result?.words.telemetry ?? [])
      .filter(({ name }) => name === "counters")
      .map(({ text }) => text.split(/: (.*)/s))
      .map(([name, text]) => ({ name, text, meaning: "" }));
  const readAt = (device?.counters ?? result?.telemetry?.counters_after)?.read_at;
  return card(
    "Counters",
    readAt && note("Read ", ago(readAt)),
    counters.length > 0
      ? toldFacts(counters)
      : note(
          device
            ? "None of its counters of errors and wear could be read."
            : "None of its recent results has them.",
        ),
  );
}
