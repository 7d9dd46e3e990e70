import { ChevronDown } from "lucide-react";
import { Button } from "./button.tsx";

interface Pages {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
}

/** Under a list from `usePages`, for as long as there is more of it. */
export function More({ pages }: { pages: Pages }) {
  if (!pages.hasNextPage) return null;
  return (
    <div className="more">
      <Button variant="quiet" icon={ChevronDown} busy={pages.isFetchingNextPage} onClick={() => pages.fetchNextPage()}>
        Show older
      </Button>
    </div>
  );
}
