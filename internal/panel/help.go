package panel

import "github.com/patchbay-mcp/patchbay/internal/text"

const help = "\x1b[1mMove" + text.Reset + "                                  \x1b[1mThe selected server" + text.Reset + `
  ↑ ↓, j k     up and down              a   approve, or trust the folder
  → enter, ←   into a list, and out     x   reject
  tab, 1-5     tools, resources,        e   enable
               prompts, log, doctor     d   disable
  /            search all tools         r   reconnect
  c            context cost             l   log in
  !            problems in the files    o   log out
  q, ctrl+c    quit

` + "\x1b[1mThe line to try, after : or @" + text.Reset + `
  server.tool key=text key:=JSON key@file    call a tool
  @server:uri                                read a resource
  @path                                      look at a file of the project
  /server.prompt name=value                  fill in a prompt
  tab completes, ↑ ↓ choose or recall, pgup pgdown scroll, esc leaves
`
