types:
  ops.Next: {type: string, description: The cursor of the next page. Absent from the last; an earlier one may be short or empty.}
traits:
  listed:
    effect: read
    programmatic: direct_only
    openWorld: false
    inputSchema:
      type: object
      properties:
        caller: {type: string, maxLength: 1000, description: Only this caller's.}
        operation: {type: string, maxLength: 1000, description: Only those of the operation with this id.}
        since: {type: string, format: date-time, description: Only from this time on.}
        until: {type: string, format: date-time, description: Only before this time.}
        limit: {type: integer, minimum: 1, maximum: 1000, default: 20, description: The most that a page holds.}
        cursor: {type: string, pattern: '^[0-9]{1,18}\.', description: The `next` of the page before.}
