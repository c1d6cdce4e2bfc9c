emit: [agent-tools]
