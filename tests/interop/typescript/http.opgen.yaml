name: forms
emit: [typescript]
servers: [/api/v1]
auth: [bearer, {cookie: session}, {query: key}]
