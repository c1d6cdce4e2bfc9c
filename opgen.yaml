name: hosting
title: Hosting
description: A small hosting service, the example that opgen is tested with.
servers: ["http://127.0.0.1:8080"]
unknownMembers: refuse
emit: [typescript, agent-tools, llms-txt, console]
# The example uses this package's library, so that the runtime's source exists once.
runtimeSource: {path: .}
