// For tests that fetch from their own servers, to which the runner's proxy does not lead.
for (const name of Object.keys(process.env)) if (/^(https?|all|no)_proxy$/i.test(name)) delete process.env[name];
