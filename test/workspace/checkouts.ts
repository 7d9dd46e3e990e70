import { REPOSITORY } from "./world.ts";

export const UPSTREAM = `(mkdir ../up; cd ../up; ${REPOSITORY}; mkdir in out; echo i >in/i; echo o >out/o; git add .
  git commit -qm second; git config uploadpack.allowFilter true)`;
export const SUBMODULE = `${UPSTREAM}; ${REPOSITORY}; git submodule -q add ../up lib; git commit -qm lib`;
export const DIVERGED = `${REPOSITORY}; git checkout -qb other; echo other >b; git commit -qam other; git checkout -q main
  echo main >b; git commit -qam main`;
export const LFS = `${REPOSITORY}; git lfs install; git lfs track '*.bin'; seq 1 999 >big.bin; git add .; git commit -qm big`;

export const VIEW = `git status --porcelain --branch -uall; git log --format=%H 2>/dev/null || :; git diff; git diff --cached
  find . -name .git -prune -o -type l -printf '%p %l\\n' -o -type f -exec cksum {} + | sort`;

/** Checkouts as people really have them, each with the script that makes it. */
export const CHECKOUTS = [
  ["a clean checkout", REPOSITORY],
  [
    "staged and unstaged edits",
    `${REPOSITORY}; echo 1 >>a; git add a; echo 2 >>a; rm b; echo n >n; echo i >i; git add -N i`,
  ],
  ["a file and a folder swapped", `${UPSTREAM}; git clone -q ../up .; rm -r b in; mkdir b; echo x >b/x; ln -s out in`],
  ["a linked worktree", `${UPSTREAM}; git -C ../up worktree add -q ../project -b side`],
  ["a submodule with edits", `${SUBMODULE}; echo more >>lib/a; git -C lib commit -qam more; echo x >lib/x`],
  ["a submodule that is not checked out", `${SUBMODULE}; git submodule -q deinit lib`],
  ["LFS", `${LFS}; touch -d yesterday big.bin; git add .`],
  ["an LFS file that was only touched", `${LFS}; touch -d yesterday big.bin`],
  ["an edited LFS file", `${LFS}; echo more >>big.bin`],
  ["a shallow clone", `${UPSTREAM}; git clone -q --depth 1 "file://$PWD/../up" .`],
  [
    "a blobless sparse clone",
    `${UPSTREAM}; git clone -q --sparse --filter=blob:none "file://$PWD/../up" .; git sparse-checkout set in`,
  ],
  ["a sparse index", `${UPSTREAM}; git clone -q ../up .; git sparse-checkout set --sparse-index in; echo x >>in/i`],
  ["a detached HEAD", `${REPOSITORY}; git checkout -q --detach`],
  ["an unborn branch", "git init -q -b trunk; echo a >a; git add a; echo b >b"],
  ["an empty repository", "git init -q"],
  ["a merge under way", `${DIVERGED}; git merge other || :`],
  ["a rebase under way", `${DIVERGED}; git rebase other || :`],
  ["alternates", `${UPSTREAM}; git clone -q --shared ../up ../middle; git clone -q --shared ../middle .`],
  ["a separate git folder", `git init -q --separate-git-dir ../elsewhere; ${REPOSITORY}`],
  ["a split index", `${REPOSITORY}; git config core.splitIndex true; git update-index --split-index; echo x >>a`],
  ["SHA-256", `git init -q --object-format=sha256; ${REPOSITORY}`],
  ["links", `${REPOSITORY}; ln -s /etc/passwd out; git add .; git commit -qm link; ln -s ../home up`],
  [
    "odd names",
    `${REPOSITORY}; for n in ' s' -x 'n\nl' 'q"*' é "$(printf '\\377')"; do echo 1 >"./$n"; git add .; echo 2 >>"./$n"; echo 3 >"./$n.new"; done`,
  ],
  ["a nested repository", `${REPOSITORY}; mkdir 'in ner'; cd 'in ner'; ${REPOSITORY}; echo x >x`],
  ["autocrlf", `${REPOSITORY}; git config core.autocrlf true; rm a b; git checkout -q .`],
];
