name: tidy
title: Tidy
description: A job in which a language model tidies a list, with the service's own tools.
unknownMembers: refuse
emit: [agent-tools]
runtimeSource: {path: ../..}
