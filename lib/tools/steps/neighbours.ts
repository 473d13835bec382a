// The calls that all tool sets of this host are making. Sets that share a store also learn of each other through that.
import { contains } from "../runtime/workspace.js";

export interface Activity {
  /** The files that a file tool is writing, or else the working folder. */
  paths: string[];
  isFileTool: boolean;
  /** The store that knows of it, if any does. */
  storeKey?: string;
}

const running = new Map<Activity, Activity[]>();

const overlap = (one: Activity, other: Activity): boolean =>
  one.paths.some((path) => other.paths.some((another) => contains(path, another) || contains(another, path)));

/** Returns the function that ends it, and gives those that ran beside it in the same place. */
export function announce(activity: Activity): () => Activity[] {
  const company = [...running.keys()].filter(
    (other) => !(activity.isFileTool && other.isFileTool) && overlap(activity, other),
  );
  for (const other of company) running.get(other)!.push(activity);
  running.set(activity, company);
  return () => {
    running.delete(activity);
    return company.filter(({ paths }) => paths.length > 0);
  };
}
