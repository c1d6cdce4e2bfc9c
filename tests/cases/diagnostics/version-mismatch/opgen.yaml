requires: ">=99"
