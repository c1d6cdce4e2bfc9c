emit: [console]
