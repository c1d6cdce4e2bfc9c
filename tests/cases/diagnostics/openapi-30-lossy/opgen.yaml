emit: [openapi-3.0]
