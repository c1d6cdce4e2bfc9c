# Rules over the input in tests/compiler/rules.rs. `told` is the one finding's code, with `says` in its message or help.
# A case gives `if`, a denial's condition, or `price`.

# Sound.
- {if: "input.cents > 5000 && input.currency != 'EUR'"}
- {if: "caller.kind == 'agent' && !('admin' in caller.scopes) || caller.tenant == null"}
- {if: "has(input.note) && input.note.lowerAscii().matches('^[a-z]+$')"}
- {if: "'note' in input && input['note'] == 'a'"}
- {if: "input.?note.orValue('') == 'x' || input.?address.city.hasValue()"}
- {if: "input.lines.exists(line, line.quantity > 9) || size(input.lines) == 5"}
- {if: "has(input.free) && has(input.free.anything) && input.free.anything == 1"}
- {if: "'k' in input.counts && input.counts.k > 1 || input.counts.all(k, input.counts[k] > 1)"}
- {if: "input.pay.kind == 'card' && has(input.pay.last) && input.pay.last == '1234'"}
- {if: "input.rate > 0.1 && input.rate < 0.2 && input.rate * 2.0 > double(input.cents)"}
- {if: "input.cents >= 100000 || input.cents <= 1"}
- {if: "input.cents > 4 && input.cents < 6"}
- {if: "input.cents == 5.0"}
- {if: "input.lines.exists(l, l.quantity > 5) && input.lines.exists(l, l.quantity < 2)"}
- {if: "has(input.note) && input.note != null && input.note != ''"}
- {if: "input.?currency.orValue('none') == 'none' || input.?rate.orValue(0.0) * 2.0 > 1.0"}
- {if: "caller.tenant != null && caller.tenant.startsWith('a')"}
- {if: "input.maybe == null || input.maybe > 3"}
- {if: "input.express ? input.cents > 5 : input.cents < 5"}
- {if: "input['odd-name'] == 'a'"}
- {if: true}
- {price: "input.express ? 20 : 5"}
- {price: "int(input.rate * 10.0) + size(input.lines)"}
- {price: 0}

# No CEL.
- {if: "input.cents >", told: invalid-rule, says: is not CEL}
- {if: "input.cents = 5", told: invalid-rule, says: character 13}
- {if: "input.express and input.cents > 5", told: invalid-rule, says: is not CEL}
- {if: "input.currency == “EUR”", told: invalid-rule, says: is not CEL}
- {if: "", told: invalid-rule, says: is not CEL}
- {if: "Refund{cents: 1} == input", told: invalid-rule, says: no messages}
- {if: "1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1 > 0", told: invalid-rule, says: deeper than 24}
- {if: [a], told: wrong-type, says: one expression}

# Names.
- {if: "input.cent > 5", told: invalid-rule, says: "did you mean `cents`?"}
- {if: "has(input.nots)", told: invalid-rule, says: "did you mean `note`?"}
- {if: "input['zzz'] == 1", told: invalid-rule, says: "has no member `zzz`"}
- {if: "'zzz' in input", told: invalid-rule, says: "has no member `zzz`"}
- {if: "input.?address.town.hasValue()", told: invalid-rule, says: "its members are `city`"}
- {if: "input.lines.exists(l, l.quantiy > 1)", told: invalid-rule, says: "did you mean `quantity`?"}
- {if: "input.lines[0].price > 1", told: invalid-rule, says: "has no member `price`"}
- {if: "input.lines.filter(l, l.quantity > 1).exists(l, l.price > 1)", told: invalid-rule, says: "has no member `price`"}
- {if: "(input.express ? input.pay : input.pay).zzz == 1", told: invalid-rule, says: "has no member `zzz`"}
- {if: "input.lines.quantity > 1", told: invalid-rule, says: "`exists`"}
- {if: "input.pay.iban == 'x'", told: invalid-rule, says: "has no member `iban`"}
- {if: "caller.role == 'admin'", told: invalid-rule, says: "`caller` has no member `role`"}
- {if: "cents > 5", told: invalid-rule, says: "`input.cents`"}
- {if: "input.currency == EUR", told: invalid-rule, says: "`'EUR'`"}
- {if: "input.currency.startswith('E')", told: invalid-rule, says: "did you mean `startsWith`?"}
- {if: "timestamp(input.currency) > 1", told: invalid-rule, says: no function}
- {if: "contains(input.currency, 'E')", told: invalid-rule, says: not called in this way}

# Types.
- {if: "input.cents", told: invalid-rule, says: write a condition}
- {if: "input.cents && input.express", told: invalid-rule, says: "`&&` can't take `input.cents` (int)"}
- {if: "input.cents == '5000'", told: invalid-rule, says: can never equal}
- {if: "input.cents > '5000'", told: invalid-rule, says: have no order}
- {if: "input.express == 'true'", told: invalid-rule, says: can never equal}
- {if: "input.?note == 'a'", told: invalid-rule, says: "`.orValue(…)`"}
- {if: "input.?express", told: invalid-rule, says: "`.orValue(…)`"}
- {if: "input.?address.city in ['a']", told: invalid-rule, says: "`.orValue(…)`"}
- {if: "input.note.orValue('') == 'a'", told: invalid-rule, says: follows an optional}
- {if: "input.?express.orValue('false') == 'true'", told: invalid-rule, says: can't stand in}
- {if: "input.?rate.orValue(0) * 2 > 1", told: invalid-rule, says: "`0.0`"}
- {if: "input.cents + 1u > 5", told: invalid-rule, says: "without its `u`"}
- {if: "caller.scopes == 'admin'", told: invalid-rule, says: "`in`"}
- {if: "caller.scopes.contains('admin')", told: invalid-rule, says: "`in`"}
- {if: "5 in caller.scopes", told: invalid-rule, says: can never equal}
- {if: "input.rate * 2 > 1", told: invalid-rule, says: "`2.0`"}
- {if: "input.currency.matches('(?=a)')", told: invalid-rule, says: look-around}
- {if: "input.currency.matches(caller.name)", told: invalid-rule, says: not spelt out}
- {price: "input.rate", told: invalid-rule, says: "`int(…)`"}
- {price: "-5", told: invalid-rule, says: from 0 up}
- {price: "input.express ? 20 : '5'", told: invalid-rule, says: one type}
- {price: "input.express", told: invalid-rule, says: whole number}

# Values that the schema rules out.
- {if: "caller.kind == 'Agent'", told: invalid-rule, says: "did you mean `agent`?"}
- {if: "'bot' == caller.kind", told: invalid-rule, says: "`agent` and `human`"}
- {if: "caller.tenant == ''", told: invalid-rule, says: can never equal}
- {if: "input.currency != 'EURO'", told: invalid-rule, says: "did you mean `EUR`?"}
- {if: "input.express || input.currency in ['eur', 'GBP']", told: invalid-rule, says: "did you mean `EUR`?"}
- {if: "input.?currency.orValue('EUR') == 'eur'", told: invalid-rule, says: "did you mean `EUR`?"}
- {if: "caller.name.lowerAscii().trim().startsWith('Admin')", told: invalid-rule, says: in the case}
- {if: "input.pay.kind == 'cheque'", told: invalid-rule, says: "`card` and `cash`"}
- {if: "input.code == 'ABC'", told: invalid-rule, says: its schema refuses}
- {if: "input.cents == 0", told: invalid-rule, says: its schema refuses}
- {if: "caller.name.lowerAscii() == 'Admin'", told: invalid-rule, says: in the case}

# Conditions that no call meets.
- {if: "input.cents > 100000", told: dead-rule}
- {if: "0 >= input.cents", told: dead-rule}
- {if: "input.cents > 100 && input.cents < 50", told: dead-rule}
- {if: "input.cents > 4 && input.cents < 5", told: dead-rule}
- {if: "input.rate >= 1", told: dead-rule}
- {if: "caller.kind == 'agent' && caller.kind == 'human'", told: dead-rule}
- {if: "input.currency != 'EUR' && input.currency != 'USD'", told: dead-rule}
- {if: "input.express && !input.express", told: dead-rule}
- {if: "'a' in caller.scopes && !('a' in caller.scopes)", told: dead-rule}
- {if: "size(input.lines) > 5 || size(input.code) < 0", told: dead-rule}
- {if: "input.lines.exists(l, l.quantity > 10)", told: dead-rule}
- {if: "!has(input.cents) || !has(caller.tenant)", told: dead-rule}
- {if: "input.cents in []", told: dead-rule}
- {if: "!(input.currency in ['EUR', 'GBP'])", told: dead-rule, says: GBP}
- {if: "input.cents == null", told: dead-rule, says: "`has(…)`"}
- {if: "1 == 2", told: dead-rule}
- {if: false, told: dead-rule}

# Fields that a call may leave out.
- {if: "input.note == 'a'", told: unguarded-rule, says: has(input.note)}
- {if: "has(input.address) && input.address.city == 'a'", told: unguarded-rule, says: has(input.address.city)}
- {if: "input.note != null", told: unguarded-rule, says: has(input.note)}
- {if: "input.maybe > 3", told: unguarded-rule, says: input.maybe != null}
- {if: "caller.tenant.startsWith('a')", told: unguarded-rule, says: caller.tenant != null}
- {if: "input.lines[0].sku == 'a'", told: unguarded-rule, says: "has(input.lines[0].sku)"}
- {price: "size(input.note)", told: unguarded-rule, says: has(input.note)}
