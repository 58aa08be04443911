# The dashboard and the watcher of one project, apart. See docs/install.md.
#
#   PROJECT=~/my-repo OWNER=$(id -u):$(id -g) docker compose up --detach

x-fairway: &fairway
  build: .
  user: ${OWNER:?set OWNER to the uid:gid that owns the project}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # It alone has credentials, and may write.
  watcher:
    <<: *fairway
    command: [fairway-watcher, run, --send]
    env_file:
      - path: ${WATCHER_ENV:-~/.config/fairway/watcher.env}
        required: false
    tmpfs: [/tmp]
    networks: [outbound]
    # The whole repository, at the path that git and the facts know it by: monitors run there.
    working_dir: ${PROJECT:?set PROJECT to the whole path of the folder that holds .fairway}
    volumes:
      - type: bind
        source: ${PROJECT}
        target: ${PROJECT}

  # On a read-only mount SQLite needs a writer to hold its WAL files open, which the watcher does.
  dashboard:
    <<: *fairway
    command: [fairway-dashboard, --listen, "0.0.0.0:7878"]
    depends_on: [watcher]
    ports: ["127.0.0.1:7878:7878"]
    networks: [inbound]
    volumes:
      - type: bind
        source: ${PROJECT}/.fairway
        target: /project/.fairway
        read_only: true

networks:
  inbound:
  outbound:
