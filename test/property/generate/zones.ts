import type { Policy } from '../../reference/model.ts';

/** Each with an instant at which its offset changes, or a day begins. */
export const ZONE_EDGES = [
  ['America/Chicago', '2025-11-02T07:00Z'],
  ['America/Chicago', '2025-03-09T08:00Z'],
  ['Europe/Berlin', '2021-10-31T01:00Z'],
  // Half an hour, back and forward.
  ['Australia/Lord_Howe', '2024-04-06T15:00Z'],
  ['Australia/Lord_Howe', '2024-10-05T15:30Z'],
  // The start of a Monday, a month and a year.
  ['Asia/Kolkata', '2017-12-31T18:30Z'],
  ['Asia/Kathmandu', '2017-12-31T18:15Z'],
  // Changes in the middle of an hour: by 15 minutes, at 02:45, and back over midnight at 00:01.
  ['Asia/Kathmandu', '1985-12-31T18:30Z'],
  ['Pacific/Chatham', '2023-09-23T14:00Z'],
  ['America/St_Johns', '2009-11-01T02:31Z'],
  // A midnight that is skipped, and one that is repeated.
  ['America/Asuncion', '2023-10-01T04:00Z'],
  ['America/Havana', '2020-11-01T05:00Z'],
  // Offsets with seconds.
  ['America/New_York', '1883-11-18T17:00Z'],
  ['Africa/Monrovia', '1972-01-07T00:44:30Z'],
];

export const inZone = (policy: Policy, zone: string | undefined): Policy =>
  policy.map((stream) => ({
    ...stream,
    zone,
    exact: stream.exact && { ...stream.exact, period: stream.exact.period && { ...stream.exact.period, zone } },
    queries: stream.queries?.map((query) => ({ ...query, zone })),
  }));
