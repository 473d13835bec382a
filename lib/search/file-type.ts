/** What a `glob` entry is. */
export enum FileType {
  File = 1,
  Dir = 2,
  Symlink = 3,
}
