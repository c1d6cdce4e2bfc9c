name: fixture
allow: [no-cli-fallback, unkeyed-mutation]
