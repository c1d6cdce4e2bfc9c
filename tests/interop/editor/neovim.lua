-- Edits a buffer of the example's records, and never saves it.

local function eventually(what, holds)
  assert(vim.wait(60000, holds, 10), "never: " .. what)
end

local function go_to(text)
  assert(vim.fn.search("\\V" .. text, "cw") > 0, "no " .. text)
end

local function ask(method, more)
  local client = vim.lsp.get_clients({ name = "opgen" })[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync(method, vim.tbl_extend("force", place, more or {}), 60000)).result
end

local function files(places)
  local names = vim.tbl_map(function(it) return vim.fs.basename(it.uri) end, places)
  return vim.fn.uniq(vim.fn.sort(names))
end

vim.cmd("filetype on | edit operations/staff.yaml")
eventually("attached", function() return #vim.lsp.get_clients({ name = "opgen", bufnr = 0 }) == 1 end)

go_to("audience: internal")
local line = vim.fn.line(".")
vim.api.nvim_set_current_line("audeince: internal")
eventually("a finding", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
assert(found.code == "unknown-key" and found.lnum == line - 1 and found.end_col == 8, vim.inspect(found))
vim.lsp.buf.code_action({ apply = true })
eventually("the fix", function() return vim.api.nvim_get_current_line() == "audience: internal" end)
eventually("no finding", function() return #vim.diagnostic.get(0) == 0 end)

go_to("in_project")
local definition = ask("textDocument/definition")
assert(vim.deep_equal(files(definition.uri and { definition } or definition), { "traits.yaml" }))
local users = files(ask("textDocument/references", { context = { includeDeclaration = false } }))
assert(vim.list_contains(users, "staff.yaml") and vim.list_contains(users, "services.yaml"), vim.inspect(users))

local offered = ask("textDocument/completion")
local labels = vim.tbl_map(function(it) return it.label end, offered.items or offered)
assert(vim.list_contains(labels, "paid") and not vim.list_contains(labels, "Project"), vim.inspect(labels))

go_to("staff.suspend")
local hover = ask("textDocument/hover").contents.value
assert(hover:find("effect: mutation", 1, true) and hover:find("project_id", 1, true), hover)
